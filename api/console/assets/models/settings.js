// The settings that a version was trained with.

import { formatAlgorithm, formatNumber, formatParam, formatLabel } from "../ui/format.js";
import { renderTruncated, renderFacts } from "../ui/table.js";
import { renderCard, renderHint } from "../ui/widgets.js";

/** @param {Api<"Contender">} candidate */
const formatCandidate = ({ algorithm, loss, error }) =>
  `${formatAlgorithm(algorithm)} ${error ? "failed" : formatNumber(loss)}`;

/** @param {Record<string, unknown>} settings */
export function renderSettingList(settings) {
  const list = renderFacts(
    Object.entries(settings)
      .filter(([, value]) => value !== undefined && value !== null)
      .map(([name, value]) => [formatLabel(name), renderTruncated(formatParam(value))]),
  );
  list.classList.add("settings");
  return list;
}

/** @param {Api<"Model">} model */
export function renderSettingsCard({ params, seed, preset, loss, weight, positive, threshold, contenders }) {
  return renderCard(
    "Training settings",
    "Those that were given, and those that training chose.",
    renderSettingList({ preset, loss, weight, positive, threshold, ...params, seed }),
    contenders && renderHint(`Selected by validation loss: ${contenders.map(formatCandidate).join(", ")}.`),
  );
}
