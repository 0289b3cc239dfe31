// Fit diagnostics: the confusion matrix, or predicted against actual values.

import { getThemeColor } from "../ui/chart.js";
import { setContent, h } from "../ui/dom.js";
import { formatCount, formatInteger } from "../ui/format.js";
import { renderSelect } from "../ui/forms.js";
import { getClassColor, createScatterChart, computePaddedRange } from "../ui/scatter.js";
import { renderTruncated, createPagedView, renderTable } from "../ui/table.js";
import { renderCard, renderHint } from "../ui/widgets.js";
import { getReportedMetrics, describeScoredRows } from "./scores.js";

/** With more classes than this, a list of misclassifications replaces the matrix. */
const maxMatrixClassCount = 12;

/** @param {Api<"Model">} model @param {Api<"Label">[]} classes */
export function renderConfusionCard(model, classes) {
  const [confusion, labels] = [getReportedMetrics(model.metrics)?.confusion, classes.map(String)];
  if (!confusion) return null;
  if (labels.length > maxMatrixClassCount)
    return renderCard(
      "Most frequent misclassifications",
      `Among ${describeScoredRows(model)}.`,
      renderMisclassifications(confusion, labels),
    );
  return renderCard(
    "Confusion matrix",
    `Actual classes down, predicted across, for ${describeScoredRows(model)}.`,
    renderMatrix(confusion, labels),
  );
}

/** @param {number[][]} confusion @param {string[]} labels */
function renderMatrix(confusion, labels) {
  const rows = confusion.map((counts, actual) => {
    const total = counts.reduce((sum, item) => sum + item, 0);
    const cells = counts.map((rowCount, predicted) =>
      h(
        "td",
        {
          class: rowCount === 0 ? "none" : predicted === actual ? "correct" : "incorrect",
          "--fraction": rowCount / (total || 1),
        },
        formatInteger(rowCount),
      ),
    );
    return h("tr", {}, h("th", { scope: "row" }, renderTruncated(labels[actual])), cells);
  });
  const head = h(
    "tr",
    {},
    h("td"),
    labels.map((label) => h("th", { scope: "col" }, renderTruncated(label))),
  );
  return h(
    "div",
    { class: "scroll matrix" },
    h(
      "table",
      { class: "confusion", "aria-label": "Confusion matrix", "--classes": labels.length },
      h("thead", {}, head),
      h("tbody", {}, rows),
    ),
  );
}

/** @param {number[][]} confusion @param {string[]} labels */
function renderMisclassifications(confusion, labels) {
  const errorCells = confusion.flatMap((counts, actual) =>
    counts.flatMap((rows, predicted) => (rows > 0 && predicted !== actual ? [{ actual, predicted, rows }] : [])),
  );
  /** @type {import("../ui/table.js").Column<(typeof errorCells)[number]>[]} */
  const columns = [
    { title: "Actual", cell: ({ actual }) => renderTruncated(labels[actual]) },
    { title: "Predicted", cell: ({ predicted }) => renderTruncated(labels[predicted]) },
    { title: "Rows", cell: ({ rows }) => formatInteger(rows), class: "number" },
  ];
  errorCells.sort((a, b) => b.rows - a.rows);
  return errorCells.length > 0
    ? createPagedView(errorCells, 8, (page) => renderTable("Misclassifications", columns, page)).element
    : renderHint("There were none.");
}

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderPairsCard(signal, { pairs, metrics }) {
  if (!pairs) return null;
  const charts = pairs.map(({ actual, predicted }) => {
    const range = computePaddedRange([...actual, ...predicted], 0.05);
    return createScatterChart(
      signal,
      "Predicted against actual values",
      { label: "Actual", range },
      { label: "Predicted", range },
      (painter) => {
        painter.tracePath(range.map((end) => [end, end])).stroke(getThemeColor("muted"), 1, [4, 4]);
        actual.forEach((value, i) => painter.drawDot([value, predicted[i]], `${getClassColor(0)}c0`, 3.5));
      },
    ).element;
  });
  const container = h("div", {}, charts[0]);
  const target = renderSelect(
    { "aria-label": "Target", onchange: () => setContent(container, charts[target.selectedIndex]) },
    pairs.map((item) => item.target),
  );
  const rows = formatCount(pairs[0].actual.length, metrics?.validation ? "validation row" : "training row");
  return renderCard(
    "Predicted against actual",
    `For ${rows}. A perfect prediction lies on the line.`,
    pairs.length > 1 && target,
    container,
  );
}
