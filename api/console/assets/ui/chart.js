// uPlot charts with the console's theme, sized to their container.

import { h } from "./dom.js";
import { formatNumber } from "./format.js";

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
export const chartFont = "12px system-ui, sans-serif";

/** Returns the current value of the CSS color variable `name`. @param {string} name */
export const getThemeColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {uPlot.Axis} [overrides] @returns {uPlot.Axis} */
export const createAxis = (overrides) => ({
  stroke: () => getThemeColor("muted"),
  font: chartFont,
  labelFont: chartFont,
  labelSize: 20,
  size: 30,
  grid: { stroke: () => getThemeColor("grid"), width: 1 },
  ticks: { show: false },
  values: (_, splits) => splits.map((value) => (value === null ? "" : formatNumber(value))),
  ...overrides,
});

/** A vertical axis that is as wide as its longest value. @param {uPlot.Axis} [overrides] */
export const createVerticalAxis = (overrides) =>
  createAxis({ size: (_, values) => 16 + 7 * Math.max(2, ...(values ?? []).map((text) => text.length)), ...overrides });

/**
 * Returns a legend formatter that shows the value under the cursor or, without a cursor, the last value.
 * @param {(value: number) => string} format @returns {uPlot.Series.Value}
 */
export const createLegendFormatter = (format) => (plot, value, series, index) => {
  const displayed = index === null ? plot.data[series]?.at(-1) : value;
  return typeof displayed === "number" ? format(displayed) : "–";
};

/** @param {string} label @param {string} color @param {uPlot.Series} [overrides] @returns {uPlot.Series} */
export const createLineSeries = (label, color, overrides) => ({
  label,
  stroke: () => getThemeColor(color),
  width: 2,
  points: { size: 5, fill: () => getThemeColor(color) },
  value: createLegendFormatter(formatNumber),
  ...overrides,
});

/**
 * Creates a chart that tracks its element's size and the color scheme until the signal aborts.
 * @param {AbortSignal} signal @param {string} description
 * @param {Omit<uPlot.Options, "width" | "height">} options @param {uPlot.AlignedData} data
 */
export function createChart(signal, description, options, data) {
  const element = h("div", { class: "chart", role: "group", "aria-label": description });
  const computeSize = (/** @type {number} */ width) => ({
    width,
    height: Math.round(Math.min(Math.max(width * 0.7, 240), 340)),
  });
  const plot = new uPlot({ ...computeSize(480), padding: [10, 14, 0, 0], ...options }, data, element);
  // Resizing inside the observer's callback would raise a ResizeObserver loop error.
  const resizeObserver = new ResizeObserver(() =>
    requestAnimationFrame(() => element.clientWidth && plot.setSize(computeSize(element.clientWidth))),
  );
  resizeObserver.observe(element);
  darkScheme.addEventListener("change", () => plot.redraw(false), { signal });
  signal.addEventListener("abort", () => {
    resizeObserver.disconnect();
    plot.destroy();
  });
  if (options.cursor?.show !== false) enableKeyboardCursor(element, plot);
  return { element, plot };
}

/** Lets the arrow keys move the cursor, whose values the legend shows. @param {HTMLElement} element @param {uPlot} plot */
function enableKeyboardCursor(element, plot) {
  element.tabIndex = 0;
  element.addEventListener("keydown", (event) => {
    const xs = plot.data[0];
    const stride = Math.ceil(xs.length / 200);
    /** @type {Record<string, number | undefined>} */
    const offsets = { ArrowLeft: -stride, ArrowRight: stride, Home: -xs.length, End: xs.length };
    const offset = offsets[event.key];
    if (!offset) return;
    event.preventDefault();
    const index = Math.min(Math.max((plot.cursor.idx ?? -1) + offset, 0), xs.length - 1);
    plot.setCursor({ left: plot.valToPos(xs[index], "x"), top: 0 });
  });
}
