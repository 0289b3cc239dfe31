// One version of a model. The cards depend on the model's task and the key's scopes.

import { requestJSON, hasScope, url } from "../api.js";
import { h } from "../ui/dom.js";
import { downloadFile } from "../ui/download.js";
import { formatAlgorithm, formatCount, formatTimestamp } from "../ui/format.js";
import { renderActionButton, renderLink, renderPageHeader, renderStack, renderWarnings } from "../ui/widgets.js";
import { renderDeleteModelButton } from "./actions.js";
import { renderDriftCard } from "./drift.js";
import { renderEffectsCard } from "./effects.js";
import { renderConfusionCard, renderPairsCard } from "./fit.js";
import { renderForecastCard } from "./forecast.js";
import { renderImportanceCard } from "./importance.js";
import { renderPerformanceCard } from "./performance.js";
import { renderPredictCard } from "./predict.js";
import { formatRef } from "./ref.js";
import { renderRegionsCard } from "./regions.js";
import { renderScoreTiles } from "./scores.js";
import { renderServingCard } from "./serving.js";
import { renderSettingsCard } from "./settings.js";
import { renderThresholdCard } from "./threshold.js";
import { renderAliasBadges, renderVersionsCard } from "./versions.js";

/** @param {AbortSignal} signal @param {string} ref */
export async function renderModelPage(signal, ref) {
  /** @type {Api<"Model">} */
  const model = await requestJSON(url`models/${ref}`, { signal });
  return renderStack(
    renderHeader(signal, model),
    renderScoreTiles(model),
    renderWarnings(model.warnings),
    model.forecast ? renderForecastCard(signal, model, model.forecast) : renderAnalysis(signal, model),
    !model.forecast && hasScope("train", "monitor") && renderPerformanceCard(signal, model),
    renderVersionsCard(signal, model),
    h("div", { class: "two-columns" }, renderServingCard(signal, model), renderSettingsCard(model)),
  );
}

/** @param {AbortSignal} signal @param {Api<"Model">} model */
function renderAnalysis(signal, model) {
  const smallCards = [renderImportanceCard(model), hasScope("train", "monitor") && renderDriftCard(signal, model)];
  return h(
    "div",
    { class: "two-columns" },
    model.classes ? renderConfusionCard(model, model.classes) : renderPairsCard(signal, model),
    renderThresholdCard(model),
    hasScope("predict") && renderRegionsCard(signal, model),
    hasScope("predict") && renderEffectsCard(signal, model),
    smallCards.some(Boolean) && renderStack(smallCards),
    hasScope("predict") && renderPredictCard(model),
  );
}

/** @param {AbortSignal} signal @param {Api<"Model">} model */
function renderHeader(signal, model) {
  const title = [
    model.name,
    h("span", { class: "muted" }, `@${model.version} `),
    renderAliasBadges(model.aliases, model.version),
  ];
  const description = `${formatAlgorithm(model.algorithm)} ${model.task} of ${[model.target].flat().join(", ")} · ${formatCount(model.rows ?? 0, "row")} · ${formatTimestamp(model.created_at)}`;
  /** @param {string} label @param {string} part @param {string} extension */
  const renderDownloadButton = (label, part, extension) =>
    renderActionButton(`↓ ${label}`, () =>
      downloadFile(`${model.name}-${model.version}.${extension}`, url`models/${formatRef(model)}/${part}`),
    );
  const jobLink =
    hasScope("train", "monitor") &&
    renderLink(model.params.trace ? "Step through training" : "Learning curve", url`#/jobs/${model.job}`);
  return renderPageHeader(
    title,
    description,
    jobLink,
    hasScope("train") && [
      renderDownloadButton("Weights", "weights", "json"),
      !model.forecast && renderDownloadButton("ONNX", "onnx", "onnx"),
      renderDownloadButton("Export", "export", "radialine"),
    ],
    hasScope("admin") && renderDeleteModelButton(signal, model),
  );
}
