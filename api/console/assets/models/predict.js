// A form to try a prediction.

import { ApiError } from "../api.js";
import { h } from "../ui/dom.js";
import { formatNumber, formatParam, formatPercent } from "../ui/format.js";
import { renderActionForm, renderField, renderSelect } from "../ui/forms.js";
import { Loader } from "../ui/loader.js";
import { getClassColor } from "../ui/scatter.js";
import { renderBars, createPagedView } from "../ui/table.js";
import { renderCard, renderHint, renderWarnings } from "../ui/widgets.js";
import { createBatchPredictor } from "./batch.js";
import { getDefaultValue, listChoices, parseCell, predictRows } from "./inputs.js";

const [intervalLevel, reasonCount] = [0.9, 8];

/** @param {Api<"Model">} model */
export function renderPredictCard(model) {
  const values = new Map(model.features.map((feature) => [feature.name, getDefaultValue(feature)]));
  const batch = createBatchPredictor(model);
  const loader = new Loader(h("output", { class: "stack" }), {
    fetch(signal) {
      const row = model.features.map((feature) => parseCell(feature, values.get(feature.name)));
      return predictWithDetails(signal, model, row);
    },
    render: (/** @type {Api<"Prediction">} */ response) => renderPrediction(model, response),
  });

  /** @param {Api<"Feature">} feature */
  function renderFeatureField(feature) {
    const choices = listChoices(feature);
    const control = choices
      ? renderSelect({}, [...choices, ["", "(missing)"]])
      : h("input", { type: feature.type === "number" ? "number" : "text", step: "any", placeholder: "missing" });
    control.value = values.get(feature.name) ?? "";
    control.addEventListener("input", () => {
      values.set(feature.name, control.value);
      loader.reset();
    });
    return renderField(feature.name, control);
  }
  const fields = createPagedView(
    model.features,
    12,
    (page) => h("div", { class: "fields" }, page.map(renderFeatureField)),
    { getText: ({ name }) => name },
  );
  const form = renderActionForm("Predict", fields.element, () => loader.load(), batch.button);
  const version = `version ${model.version}${model.version === model.aliases.live ? "" : ", which is not live"}`;
  const description = `With ${version}. Numbers start at their means. Nothing here counts towards drift.`;
  return renderCard("Try a prediction", description, form, loader.container, batch.output);
}

/** Predicts a row with its reasons and, for a regression, its interval. @param {AbortSignal} signal @param {Api<"Model">} model @param {unknown[]} row */
async function predictWithDetails(signal, model, row) {
  const options = { explain: String(reasonCount) };
  if (model.classes) return predictRows(signal, model, [row], options);
  try {
    return await predictRows(signal, model, [row], { ...options, level: intervalLevel });
  } catch (error) {
    // A version without stored out-of-sample errors rejects level. Any other cause recurs in the second request.
    if (!(error instanceof ApiError && error.status === 422)) throw error;
    const response = await predictRows(signal, model, [row], options);
    return { ...response, warnings: [...(response.warnings ?? []), `No interval: ${error.message}`] };
  }
}

/** @param {Api<"Model">} model @param {Api<"Prediction">} response */
function renderPrediction(model, { predictions, classes = [], probabilities, lower, upper, explanations, warnings }) {
  const targets = [model.target].flat();
  const formatBound = (/** @type {unknown[]} */ bounds, /** @type {number} */ i) =>
    formatNumber(Number([bounds[0]].flat()[i]));
  const lines = [predictions[0]]
    .flat()
    .map((value, i) =>
      h(
        "p",
        {},
        h("small", {}, targets[i]),
        h("strong", {}, probabilities ? String(value) : formatNumber(Number(value))),
        lower &&
          upper &&
          `${formatPercent(intervalLevel)} interval: ${formatBound(lower, i)} to ${formatBound(upper, i)}`,
      ),
    );
  const topClasses = probabilities?.[0]
    ?.map((fraction, i) => ({
      name: String(classes[i]),
      fraction,
      text: formatPercent(fraction),
      color: getClassColor(i),
    }))
    .sort((a, b) => b.fraction - a.fraction)
    .slice(0, 5);
  const reasons = /** @type {Api<"Explanation">[]} */ ([explanations?.[0] ?? []].flat()).map((explanation, i) =>
    renderExplanation(explanation, targets[i]),
  );
  return [
    h("div", { class: "prediction" }, lines, topClasses && renderBars(topClasses)),
    ...reasons,
    renderWarnings(warnings),
  ];
}

/** @param {Api<"Explanation">} explanation @param {string} target */
function renderExplanation({ base, class: label, contributions }, target) {
  const format = label === undefined ? formatNumber : formatPercent;
  const subject = label === undefined ? `“${target}”` : `the probability of “${label}”`;
  // The minimum scale keeps a negligible contribution from filling its bar.
  const minScale = label === undefined ? Math.abs(base) / 100 : 0.05;
  const scale = Math.max(Math.abs(contributions[0].contribution), minScale) || 1;
  const rows = contributions.map(({ feature, value, contribution }) => ({
    name: `${feature} = ${formatParam(value ?? "missing")}`,
    fraction: Math.abs(contribution) / scale,
    text: (contribution > 0 ? "+" : "") + format(contribution),
    color: contribution > 0 ? "var(--accent)" : "var(--secondary)",
  }));
  return h(
    "div",
    { class: "stack" },
    renderHint(`What moves ${subject} from its base of ${format(base)}:`),
    renderBars(rows),
  );
}
