// A model's metrics, each with the baseline predictor's value.

import { h } from "../ui/dom.js";
import { formatCount, formatLabel, formatNumber, formatPercent, formatThreeDecimals } from "../ui/format.js";
import { renderHint, renderStack } from "../ui/widgets.js";

/**
 * @typedef {object} MetricSpec
 * @property {keyof Api<"Figures">} key
 * @property {string} title
 * @property {(value?: number | null) => string} format
 * @property {"higher" | "lower" | "closer to 90%"} better
 * @property {string} description
 */

/** @typedef {Pick<Api<"Job">, "task" | "metrics" | "split">} Scored A job or a model. */

/** In display order. @type {MetricSpec[]} */
export const metricSpecs = [
  {
    key: "accuracy",
    title: "Accuracy",
    format: formatPercent,
    better: "higher",
    description: "Rows predicted correctly.",
  },
  {
    key: "precision",
    title: "Precision",
    format: formatPercent,
    better: "higher",
    description: "Positive predictions that are correct.",
  },
  {
    key: "recall",
    title: "Recall",
    format: formatPercent,
    better: "higher",
    description: "Positive rows that are found.",
  },
  {
    key: "f1",
    title: "F1",
    format: formatThreeDecimals,
    better: "higher",
    description: "Precision and recall in one score, averaged over classes.",
  },
  {
    key: "auc",
    title: "AUC",
    format: formatThreeDecimals,
    better: "higher",
    description: "How well the probabilities rank rows: 0.5 is chance, 1 is perfect.",
  },
  {
    key: "log_loss",
    title: "Log loss",
    format: formatThreeDecimals,
    better: "lower",
    description: "The error of the probabilities.",
  },
  {
    key: "mase",
    title: "MASE",
    format: formatThreeDecimals,
    better: "lower",
    description: "The error relative to a naive forecast's on the history.",
  },
  {
    key: "r2",
    title: "R²",
    format: formatThreeDecimals,
    better: "higher",
    description: "Variance explained: 0 is the mean, 1 is perfect.",
  },
  {
    key: "rmse",
    title: "RMSE",
    format: formatNumber,
    better: "lower",
    description: "Root mean squared error, in the target's units.",
  },
  {
    key: "mae",
    title: "MAE",
    format: formatNumber,
    better: "lower",
    description: "Mean absolute error, in the target's units.",
  },
  {
    key: "coverage",
    title: "Inside the 90% band",
    format: formatPercent,
    better: "closer to 90%",
    description: "Actual values within the interval.",
  },
];

/** The validation scores or, without them, the training scores. @param {Api<"Scorecard">} [scorecard] */
export const getReportedMetrics = (scorecard) => scorecard?.validation ?? scorecard?.train;

/** Describes the rows that were scored. A backtest predicts each row once per origin. @param {Scored} scored */
export function describeScoredRows({ task, metrics }) {
  const validationNoun = task === "forecast" ? "backtest prediction" : "validation row";
  return formatCount(getReportedMetrics(metrics)?.rows ?? 0, metrics?.validation ? validationNoun : "training row");
}

/** @param {Api<"Metrics">} [metrics] */
export const listAvailableMetrics = (metrics) => metricSpecs.filter(({ key }) => typeof metrics?.[key] === "number");

/** Returns a sentence about the validation rows, unless they are random. @param {Api<"Split">} [split] */
export function describeSplit(split) {
  if (split?.method === "time") return `They are the latest by “${split.column}”.`;
  return split?.method === "group" ? `They share no value of “${split.column}” with the training rows.` : "";
}

/** @param {Api<"Metrics">} [metrics] */
function describeKnownGroups(metrics) {
  const [first] = listAvailableMetrics(metrics);
  return first && `${first.title} for known values: ${first.format(metrics?.[first.key])}.`;
}

/** The primary metric, for lists. @param {Api<"Scorecard">} [scorecard] */
export function renderPrimaryScore(scorecard) {
  const metrics = getReportedMetrics(scorecard);
  const [first] = listAvailableMetrics(metrics);
  return (
    first && [
      first.format(metrics?.[first.key]),
      h("small", {}, ` ${first.title}${scorecard?.validation ? "" : " in training"}`),
    ]
  );
}

/** @param {Scored} scored */
export function renderScoreTiles(scored) {
  const metrics = getReportedMetrics(scored.metrics);
  const tiles = listAvailableMetrics(metrics).map(({ key, title, format, better, description }) => {
    const baseline = metrics?.baseline?.[key];
    return h(
      "div",
      {},
      h("dt", {}, title),
      h(
        "dd",
        {},
        h("strong", {}, format(metrics?.[key])),
        typeof baseline === "number" && h("small", {}, `Baseline ${format(baseline)}`),
        h("small", { class: "definition" }, `${description} ${formatLabel(better)} is better.`),
      ),
    );
  });
  const notes = [
    `Scored on ${describeScoredRows(scored)}.`,
    scored.metrics?.validation ? describeSplit(scored.split) : "None were held out, so new rows may score worse.",
    describeKnownGroups(scored.metrics?.validation_known_groups),
    metrics?.baseline &&
      "The baseline is a trivial prediction, such as the mean, the most frequent class or the last value.",
  ];
  return (
    tiles.length > 0 &&
    h(
      "section",
      { class: "card scores", "aria-label": "Scores" },
      renderStack(h("dl", {}, tiles), renderHint(notes.filter(Boolean).join(" "))),
    )
  );
}
