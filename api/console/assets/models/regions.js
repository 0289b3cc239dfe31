// The decision regions or regression surface of a model with two numeric features, from a grid sent to
// /predict.

import { requestJSON, hasScope, url } from "../api.js";
import { getDotRadius, extractPatterns } from "../jobs/boundary.js";
import { getThemeColor } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { formatNumber } from "../ui/format.js";
import { getClassColor, renderLegend, createScatterChart, computePaddedRange } from "../ui/scatter.js";
import { renderCard, renderAsync } from "../ui/widgets.js";
import { predictRows } from "./inputs.js";
import { formatRef } from "./ref.js";

/** @import { AxisSpec, Unit } from "../ui/scatter.js" */

/** The number of grid points, and of image pixels, along each axis. */
const [gridSize, imageSize] = [64, 512];
const [maxClassCount, maxCenterCount, maxTracedRowCount] = [10, 500, 200];

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderRegionsCard(signal, model) {
  const { features, classes, target } = model;
  const drawable = features.length === 2 && features.every(({ type }) => type === "number");
  if (!drawable || Array.isArray(target) || (classes?.length ?? 0) > maxClassCount) return null;
  const title = classes ? "Decision regions" : "Predicted surface";
  return renderCard(
    title,
    `The ${classes ? "most probable class" : "prediction"} of “${target}” at each point.`,
    renderAsync(loadRegions(signal, model, title)),
  );
}

/** @param {AbortSignal} signal @param {Api<"Model">} model @param {string} title */
async function loadRegions(signal, model, title) {
  const [x, y] = model.features.map(({ name, min = 0, max = 0 }) => ({
    label: name,
    range: computePaddedRange([min, max], (model.rows ?? 0) > 30 ? 0.08 : 0.5),
  }));
  const getGridCoordinate = (/** @type {AxisSpec} */ { range: [low, high] }, /** @type {number} */ i) =>
    low + ((high - low) * i) / (gridSize - 1);
  const instances = Array.from({ length: gridSize ** 2 }, (_, i) => [
    getGridCoordinate(x, i % gridSize),
    getGridCoordinate(y, gridSize - 1 - Math.floor(i / gridSize)),
  ]);
  /** @type {[Api<"Prediction">, Api<"Weights"> | false, Api<"Trace"> | false]} */
  const [response, weights, trace] = await Promise.all([
    predictRows(signal, model, instances),
    hasScope("train") && requestJSON(url`models/${formatRef(model)}/weights`, { signal }),
    // A model stores no training rows, but its job's trace has them until the job is deleted.
    hasScope("train") && isTraced(model) && requestJSON(url`jobs/${model.job}/trace`, { signal }).catch(() => false),
  ]);
  const { image, legendEntries } = response.probabilities
    ? renderClassImage(/** @type {number[][]} */ (response.probabilities), model.classes ?? [])
    : renderValueImage(response.predictions.map(Number));
  // The centers of an adaptive network lie in its learned feature space, so they cannot be drawn.
  const {
    lines = [],
    centerPoints = [],
    patterns = [],
  } = weights && !model.params.adaptive ? computeOverlays(model, weights, trace) : {};
  const { element } = createScatterChart(signal, title, x, y, (painter) => {
    const textColor = getThemeColor("text");
    painter.drawBackground(image);
    for (const unit of lines)
      painter.tracePath(painter.clipUnit(unit).endpoints).stroke(textColor, lines.length > 6 ? 0.75 : 1.5);
    for (const centerPoint of centerPoints)
      painter.traceCircle(centerPoint, centerPoints.length > 100 ? 2 : 3.5).stroke(`${textColor}99`, 1);
    for (const { point, color } of patterns) painter.drawDot(point, color, getDotRadius(patterns.length));
  });
  const overlayEntries = /** @type {const} */ ([
    { text: "Where a unit's net is 0", shape: "line" },
    { text: "Centers", shape: "ring" },
  ]);
  return [
    element,
    renderLegend([...legendEntries, ...overlayEntries.filter((_, i) => [lines, centerPoints][i].length > 0)]),
  ];
}

/** @param {Api<"Model">} model */
const isTraced = ({ params, algorithm, classes, rows = 0 }) =>
  params.trace === true && algorithm !== "rbf" && classes !== undefined && rows <= maxTracedRowCount;

/**
 * Returns the units' lines, the RBF's centers and the traced patterns, in the table's own units.
 * @param {Api<"Model">} model @param {Api<"Weights">} weights @param {Api<"Trace"> | false} trace
 */
function computeOverlays(
  model,
  { input_names: names = [], input_center: center = [], input_scale: scale = [], weights = [], bias = [], centers },
  trace,
) {
  const inputs = model.features.map(({ name }) => names.indexOf(name));
  const decode = (/** @type {number[]} */ encoded) => inputs.map((i) => encoded[i] * scale[i] + center[i]);
  const centerPoints = (centers ?? []).slice(0, maxCenterCount).map(decode);
  const patterns =
    trace && names.length === 2
      ? extractPatterns(trace).map(({ point, color }) => ({ point: decode(point), color }))
      : [];
  const lines = (centers || !model.classes ? [] : weights).map((unit, j) => {
    const [w1, w2] = inputs.map((i) => unit[i] / scale[i]);
    return /** @type {Unit} */ ([w1, w2, bias[j] - w1 * center[inputs[0]] - w2 * center[inputs[1]]]);
  });
  return { lines, centerPoints, patterns };
}

/** Colors each pixel by its most probable class, with an opacity that increases with the probability. @param {number[][]} probabilities @param {Api<"Label">[]} classes */
function renderClassImage(probabilities, classes) {
  const layers = classes.map((_, k) => probabilities.map((rowProbabilities) => rowProbabilities[k]));
  return {
    image: renderArgmaxImage(layers, 30, 70),
    legendEntries: classes.map((label, k) => ({ text: String(label), color: getClassColor(k) })),
  };
}

/** @param {number[]} values */
function renderValueImage(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const legendEntries = [
    { text: formatNumber(low), color: `${getClassColor(0)}22` },
    { text: formatNumber(high), color: getClassColor(0) },
  ];
  return {
    image: renderArgmaxImage([values.map((value) => (value - low) / (high - low || 1))], 10, 220),
    legendEntries,
  };
}

/**
 * Upsamples grids of values in [0, 1] by bilinear interpolation. A pixel has the color of the layer with the
 * largest value, and the alpha minAlpha + alphaRange · value, out of 255.
 * @param {number[][]} layers @param {number} minAlpha @param {number} alphaRange
 */
function renderArgmaxImage(layers, minAlpha, alphaRange) {
  const colors = layers.map((_, k) => parseInt(getClassColor(k).slice(1), 16) << 8);
  const imageData = new ImageData(imageSize, imageSize);
  const pixels = new DataView(imageData.data.buffer);
  const step = (gridSize - 1) / imageSize;
  for (let pixel = 0; pixel < imageSize ** 2; pixel++) {
    const gridX = ((pixel % imageSize) + 0.5) * step;
    const gridY = (Math.floor(pixel / imageSize) + 0.5) * step;
    const cell = Math.floor(gridY) * gridSize + Math.floor(gridX);
    let maxValue = -1;
    for (let k = 0; k < layers.length; k++) {
      const grid = layers[k];
      const value = lerp(
        lerp(grid[cell], grid[cell + 1], gridX % 1),
        lerp(grid[cell + gridSize], grid[cell + gridSize + 1], gridX % 1),
        gridY % 1,
      );
      if (value <= maxValue) continue;
      maxValue = value;
      pixels.setUint32(4 * pixel, colors[k] | (minAlpha + alphaRange * value));
    }
  }
  const canvas = h("canvas", { width: imageSize, height: imageSize });
  canvas.getContext("2d")?.putImageData(imageData, 0, 0);
  return canvas;
}

/** @param {number} from @param {number} to @param {number} fraction */
const lerp = (from, to, fraction) => from + fraction * (to - from);
