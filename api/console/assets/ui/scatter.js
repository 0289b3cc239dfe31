// A two-dimensional chart on which points, lines and regions are drawn in data coordinates.

import { createAxis, createChart, getThemeColor, createVerticalAxis } from "./chart.js";
import { h } from "./dom.js";
import { renderTruncated } from "./table.js";

/** @typedef {{label: string, range: [number, number]}} AxisSpec */
/** @typedef {[w1: number, w2: number, bias: number]} Unit */

/** Distinguishable in both themes. The first four are also distinguishable with color vision deficiency. */
const classColors = [
  "#4c78f0",
  "#ee8a2b",
  "#1fa98c",
  "#d45aa6",
  "#8f6be0",
  "#b5a020",
  "#3bb0d8",
  "#d9534f",
  "#7fa84a",
  "#8b8f9c",
];

/** @param {number} index */
export const getClassColor = (index) => classColors[index % classColors.length];

/** Returns [min, max] of `values`, extended at each end by `padding` times the span. @param {number[]} values @param {number} padding @returns {[number, number]} */
export function computePaddedRange(values, padding) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = (high - low || Math.abs(high) || 1) * padding;
  return [low - margin, high + margin];
}

/** @param {{text: string, color?: string, shape?: "line" | "dashed" | "ring"}[]} entries */
export const renderLegend = (entries) =>
  h(
    "ul",
    { class: "legend" },
    entries.map(({ text, color, shape }) =>
      h("li", {}, h("i", { class: shape, "--color": color }), renderTruncated(text)),
    ),
  );

export class Painter {
  /** @param {uPlot} plot @param {AxisSpec} x @param {AxisSpec} y */
  constructor(plot, x, y) {
    this.plot = plot;
    this.ctx = plot.ctx;
    const [[left, right], [bottom, top]] = [x.range, y.range];
    this.corners = [
      [left, bottom],
      [right, bottom],
      [right, top],
      [left, top],
    ];
  }

  /** @param {number[]} point @returns {[number, number]} */
  toPixel([x, y]) {
    return [this.plot.valToPos(x, "x", true), this.plot.valToPos(y, "y", true)];
  }

  /** @param {string} color @param {number} width @param {number[]} [dashes] */
  stroke(color, width, dashes = []) {
    Object.assign(this.ctx, { strokeStyle: color, lineWidth: width * devicePixelRatio });
    this.ctx.setLineDash(dashes.map((length) => length * devicePixelRatio));
    this.ctx.stroke();
  }

  /** @param {string} color */
  fill(color) {
    this.ctx.fillStyle = color;
    this.ctx.fill();
  }

  /** @param {number[]} point @param {number} radius */
  traceCircle(point, radius) {
    this.ctx.beginPath();
    this.ctx.arc(...this.toPixel(point), radius * devicePixelRatio, 0, 2 * Math.PI);
    return this;
  }

  /** @param {number[]} point @param {string} color @param {number} radius */
  drawDot(point, color, radius) {
    this.traceCircle(point, radius).fill(color);
    this.stroke(getThemeColor("surface"), 1);
  }

  /** @param {number[][]} points */
  tracePath(points) {
    this.ctx.beginPath();
    for (const point of points) this.ctx.lineTo(...this.toPixel(point));
    return this;
  }

  /**
   * Clips the chart's rectangle by the line w1·x + w2·y + bias = 0 (Sutherland–Hodgman). Returns the line's
   * endpoints, and the polygon in which the net input is non-negative.
   * @param {Unit} unit
   */
  clipUnit([w1, w2, bias]) {
    const nets = this.corners.map(([x, y]) => w1 * x + w2 * y + bias);
    const [endpoints, positiveRegion] = /** @type {number[][][]} */ ([[], []]);
    this.corners.forEach((corner, i) => {
      const next = (i + 1) % this.corners.length;
      if (nets[i] >= 0) positiveRegion.push(corner);
      if (nets[i] >= 0 === nets[next] >= 0) return;
      const fraction = nets[i] / (nets[i] - nets[next]);
      const crossing = corner.map((value, k) => value + fraction * (this.corners[next][k] - value));
      endpoints.push(crossing);
      positiveRegion.push(crossing);
    });
    return { endpoints, positiveRegion };
  }

  /** Scales an image over the whole chart. @param {CanvasImageSource} image */
  drawBackground(image) {
    const { left, top, width, height } = this.plot.bbox;
    this.ctx.drawImage(image, left, top, width, height);
  }
}

/** @param {AbortSignal} signal @param {string} description @param {AxisSpec} x @param {AxisSpec} y @param {(painter: Painter) => void} paint */
export function createScatterChart(signal, description, x, y, paint) {
  /** @param {uPlot} plot */
  function draw(plot) {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    paint(new Painter(plot, x, y));
    ctx.restore();
  }
  const options = {
    scales: { x: { time: false, range: x.range }, y: { range: y.range } },
    axes: [createAxis({ label: x.label, space: 70 }), createVerticalAxis({ label: y.label, space: 44 })],
    series: [{}, { points: { show: false } }],
    legend: { show: false },
    cursor: { show: false },
    hooks: { draw: [draw] },
  };
  return createChart(signal, description, options, [x.range, y.range]);
}
