// Permutation feature importance.

import { formatThreeDecimals } from "../ui/format.js";
import { renderBars, createPagedView } from "../ui/table.js";
import { renderCard } from "../ui/widgets.js";

/** @param {Api<"Model">} model */
export function renderImportanceCard({ importance }) {
  if (!importance) return null;
  const maxImportance = importance.reduce((largest, item) => Math.max(largest, item.importance), Number.MIN_VALUE);
  const rows = importance.map(({ name, importance: lossIncrease, shared }) => ({
    name,
    fraction: lossIncrease / maxImportance,
    text: (shared ? "≈ " : "") + formatThreeDecimals(lossIncrease),
  }));
  return renderCard(
    "Feature importance",
    "How much the error rises when a feature is shuffled.",
    createPagedView(rows, 10, renderBars, { getText: ({ name }) => name }).element,
  );
}
