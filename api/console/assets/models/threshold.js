// The trade-off between precision and recall, from the table of thresholds in a model's metrics.

import { h, setContent } from "../ui/dom.js";
import { formatNumber, formatPercent } from "../ui/format.js";
import { renderBars, renderTruncated } from "../ui/table.js";
import { renderCard, renderHint } from "../ui/widgets.js";
import { describeScoredRows, getReportedMetrics } from "./scores.js";

/** @param {Api<"Model">} model */
export function renderThresholdCard(model) {
  const { positive, threshold: storedThreshold } = model;
  const thresholds = getReportedMetrics(model.metrics)?.thresholds;
  if (!thresholds?.length) return null;
  const output = h("output", { class: "stack" });
  const slider = h("input", {
    type: "range",
    "aria-label": "Threshold",
    max: thresholds.length - 1,
    value: thresholds.findIndex(({ threshold }) => threshold >= (storedThreshold ?? 0.5)),
  });
  slider.addEventListener("input", () => showMetrics(thresholds[slider.valueAsNumber]));

  /** @param {NonNullable<typeof thresholds>[number]} metrics */
  function showMetrics({ threshold, precision, recall, flagged }) {
    slider.ariaValueText = String(threshold);
    const bars = Object.entries({ Precision: precision, Recall: recall, "Rows flagged": flagged }).map(
      // Precision is undefined if no row is flagged.
      ([name, fraction]) => ({
        name,
        fraction,
        text: formatPercent(name === "Precision" && !flagged ? null : fraction),
      }),
    );
    const usage =
      threshold === storedThreshold
        ? "This threshold is stored with the model."
        : ["To use it, pass ", h("code", {}, `threshold=${threshold}`), " to /predict or /train."];
    setContent(
      output,
      h(
        "div",
        { class: "prediction" },
        h(
          "p",
          {},
          h("small", {}, renderTruncated(`Predict “${positive}” from a probability of`)),
          h("strong", {}, formatNumber(threshold)),
        ),
        renderBars(bars),
      ),
      renderHint(usage),
    );
  }
  showMetrics(thresholds[slider.valueAsNumber]);
  const description = `A lower one finds more of the class, with more false positives. For ${describeScoredRows(model)}.`;
  return renderCard("Threshold", description, slider, output);
}
