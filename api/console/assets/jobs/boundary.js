// The patterns of a trace with two inputs, and the units' lines animated between steps.

import { getThemeColor } from "../ui/chart.js";
import { getClassColor, renderLegend, createScatterChart, computePaddedRange } from "../ui/scatter.js";
import { renderStack } from "../ui/widgets.js";

/** @import { Painter, Unit } from "../ui/scatter.js" */

const [maxPatternCount, animationMilliseconds] = [1000, 350];
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * Returns a function that gives each unit's weights, then its bias, after a step. Step −1 gives the initial weights,
 * or no units if the trace does not have them.
 * @param {Api<"Trace">} trace
 */
export function createUnitReader({ columns, rows, initial_weights: initialWeights = [] }) {
  const biases = columns.flatMap((name, i) => (/^b\d*$/.test(name) ? [i] : []));
  const inputCount = columns.filter((name) => /^x\d+$/.test(name)).length;
  return (/** @type {number} */ step) =>
    step < 0 ? initialWeights : biases.map((i) => rows[step].slice(i - inputCount, i + 1));
}

/** @param {Api<"Trace">} trace */
const findTargetColumns = ({ columns }) => columns.flatMap((name, i) => (/^target\d*$/.test(name) ? [i] : []));

/** Returns a step's two inputs, and the color of its class. @param {Api<"Trace">} trace @param {number[]} values */
function extractPattern(trace, values) {
  const x1 = trace.columns.indexOf("x1");
  const isPositive = findTargetColumns(trace).map((i) => values[i] > 0);
  const classIndex = isPositive.length === 1 ? Number(isPositive[0]) : Math.max(isPositive.indexOf(true), 0);
  return { point: values.slice(x1, x1 + 2), color: getClassColor(classIndex) };
}

/** Returns the patterns of the first epoch. @param {Api<"Trace">} trace */
export const extractPatterns = (trace) =>
  trace.rows
    .slice(0, maxPatternCount)
    .filter(([epoch]) => epoch === trace.rows[0][0])
    .map((values) => extractPattern(trace, values));

/** @param {number} patterns */
export const getDotRadius = (patterns) => (patterns > 30 ? 3.5 : 7);

/** @param {AbortSignal} signal @param {Api<"Trace">} trace */
export function createBoundaryChart(signal, trace) {
  const getUnits = /** @type {(step: number) => Unit[]} */ (createUnitReader(trace));
  const isBinary = findTargetColumns(trace).length === 1;
  const patterns = extractPatterns(trace);
  const radius = getDotRadius(patterns.length);
  let [step, drawnUnits, frame] = [0, getUnits(0), 0];

  /** @param {Painter} painter */
  function paint(painter) {
    const clippedUnits = drawnUnits.map((unit) => painter.clipUnit(unit));
    if (isBinary)
      for (const { positiveRegion } of clippedUnits) painter.tracePath(positiveRegion).fill(`${getClassColor(1)}26`);
    for (const unit of getUnits(step - 1))
      painter.tracePath(painter.clipUnit(unit).endpoints).stroke(getThemeColor("muted"), 1, [4, 4]);
    for (const { endpoints } of clippedUnits) painter.tracePath(endpoints).stroke(getThemeColor("text"), 2);
    const current = extractPattern(trace, trace.rows[step]);
    for (const { point, color } of [...patterns, current]) painter.drawDot(point, color, radius);
    painter.traceCircle(current.point, radius + 5).stroke(getThemeColor("text"), 1.5);
  }
  const createAxisSpec = (/** @type {number} */ k) => ({
    label: `x${k + 1}`,
    range: computePaddedRange(
      patterns.map(({ point }) => point[k]),
      patterns.length > 30 ? 0.1 : 0.5,
    ),
  });
  const { element, plot } = createScatterChart(
    signal,
    "The patterns, and each unit's boundary",
    createAxisSpec(0),
    createAxisSpec(1),
    paint,
  );

  /** @param {number} next */
  function showStep(next) {
    const [from, to, start] = [drawnUnits, getUnits(next), performance.now()];
    step = next;
    cancelAnimationFrame(frame);
    (function animate() {
      const time = reducedMotion.matches ? 1 : Math.min((performance.now() - start) / animationMilliseconds, 1);
      const remaining = (1 - time) ** 3;
      drawnUnits = to.map(
        (unit, j) => /** @type {Unit} */ (unit.map((weight, k) => weight + remaining * (from[j][k] - weight))),
      );
      plot.redraw(false);
      if (time < 1) frame = requestAnimationFrame(animate);
    })();
  }
  const classes = isBinary
    ? [
        { text: "Target −1", color: getClassColor(0) },
        { text: "Target +1", color: getClassColor(1) },
        { text: "A unit fires", color: `${getClassColor(1)}40` },
      ]
    : [];
  return {
    element: renderStack(
      element,
      renderLegend([...classes, { text: "Now", shape: "line" }, { text: "Before", shape: "dashed" }]),
    ),
    showStep,
  };
}
