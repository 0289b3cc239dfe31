// The effect of one feature: predictions over its training range, with the other features held constant.

import { createAxis, createChart, createLegendFormatter, createLineSeries, createVerticalAxis } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { formatNumber, formatPercent } from "../ui/format.js";
import { renderField, renderSelect } from "../ui/forms.js";
import { Loader } from "../ui/loader.js";
import { createPagedView, renderBars } from "../ui/table.js";
import { renderCard, renderStack } from "../ui/widgets.js";
import { formatTimeValue, getDefaultValue, listChoices, parseCell, predictRows } from "./inputs.js";

/** Together, these bound a request's size. */
const [curvePointCount, maxCategoryCount] = [61, 100];

/** Returns equally spaced values from a feature's minimum to its maximum. @param {Api<"Feature">} feature */
const computeGrid = ({ min = 0, max = 0 }) =>
  Array.from({ length: curvePointCount }, (_, i) => min + ((max - min) * i) / (curvePointCount - 1));

/** Returns the values at which a feature is predicted. @param {Api<"Feature">} feature */
const listCells = (feature) =>
  listChoices(feature)?.slice(0, maxCategoryCount) ??
  computeGrid(feature).map((value) => (feature.type === "time" ? formatTimeValue(feature, value) : value));

/** Returns the features that have categories or a range, most important first. @param {Api<"Model">} model */
function listPlottableFeatures({ features, importance = [] }) {
  const scores = new Map(importance.map((item) => [item.name, item.importance]));
  return features
    .filter((feature) => listChoices(feature) ?? (feature.type !== "text" && feature.min !== feature.max))
    .sort((a, b) => (scores.get(b.name) ?? 0) - (scores.get(a.name) ?? 0));
}

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderEffectsCard(signal, model) {
  const features = listPlottableFeatures(model);
  if (features.length === 0) return null;
  const { classes } = model;
  const outputNames = (classes ?? [model.target].flat()).map(String);
  const featureSelect = renderSelect(
    {},
    features.map(({ name }) => name),
  );
  const outputSelect = renderSelect({}, outputNames);
  outputSelect.selectedIndex = Math.max(outputNames.indexOf(String(model.positive)), 0);
  const format = classes ? formatPercent : formatNumber;
  const drawCurve = createCurveChart(signal, classes ? "Probability" : "Prediction", format);
  const defaultRow = model.features.map((feature) => parseCell(feature, getDefaultValue(feature)));

  const loader = new Loader(renderStack(), {
    async fetch(requestSignal) {
      const [feature, output] = [features[featureSelect.selectedIndex], outputSelect.selectedIndex];
      const index = model.features.indexOf(feature);
      const rows = listCells(feature).map((cell) => defaultRow.with(index, cell));
      const { probabilities, predictions } = await predictRows(requestSignal, model, rows);
      return { feature, values: (probabilities ?? predictions).map((row) => Number([row].flat()[output])) };
    },
    render: ({ feature, values }) =>
      listChoices(feature) ? renderCategoryBars(listCells(feature), values, format) : drawCurve(feature, values),
  });
  void loader.load();
  const controls = h(
    "div",
    { class: "fields", onchange: () => loader.load() },
    renderField("Feature", featureSelect),
    outputNames.length > 1 && renderField(classes ? "Probability of" : "Target", outputSelect),
  );
  const description = "The prediction as one feature varies, with the others at their means or first categories.";
  return renderCard("Learned effect", description, controls, loader.container);
}

/** @param {unknown[]} categories @param {number[]} values @param {(value: number) => string} format */
function renderCategoryBars(categories, values, format) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rows = values
    .map((value, i) => ({
      name: String(categories[i]),
      fraction: (value - low) / (high - low || 1),
      text: format(value),
    }))
    .sort((a, b) => b.fraction - a.fraction);
  return createPagedView(rows, 10, renderBars, { getText: ({ name }) => name }).element;
}

/** @param {AbortSignal} signal @param {string} label @param {(value: number) => string} format */
function createCurveChart(signal, label, format) {
  /** @type {(value: number) => string} */
  let formatInput = formatNumber;
  /** @type {Omit<uPlot.Options, "width" | "height">} */
  const options = {
    scales: { x: { time: false } },
    axes: [
      createAxis({
        space: (_plot, _axis, min) => 50 + 7 * formatInput(min).length,
        values: (_, splits) => splits.map((value) => formatInput(value)),
      }),
      createVerticalAxis({ values: (_, splits) => splits.map((value) => format(value)) }),
    ],
    series: [
      { label: "Value", value: createLegendFormatter((value) => formatInput(value)) },
      createLineSeries(label, "accent", { points: { show: false }, value: createLegendFormatter(format) }),
    ],
    cursor: { y: false },
  };
  const { element, plot } = createChart(signal, "The prediction by the feature's value", options, [[], []]);
  return (/** @type {Api<"Feature">} */ feature, /** @type {number[]} */ values) => {
    formatInput = feature.type === "time" ? (value) => formatTimeValue(feature, value) : formatNumber;
    plot.setData([computeGrid(feature), values]);
    return element;
  };
}
