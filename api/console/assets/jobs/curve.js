// The learning curve, which grows as a job's epochs arrive.

import { requestJSON } from "../api.js";
import {
  createAxis,
  createChart,
  chartFont,
  createLineSeries,
  createLegendFormatter,
  getThemeColor,
  createVerticalAxis,
} from "../ui/chart.js";
import { setContent, h } from "../ui/dom.js";
import { formatNumber, formatInteger } from "../ui/format.js";
import { renderSelect } from "../ui/forms.js";
import { renderCard, renderNotice, renderRow, renderSkeleton, renderStack } from "../ui/widgets.js";
import { isActive } from "./status.js";

/** @typedef {Api<"Epoch">} Epoch */

/** Splits epochs into runs of one phase. @param {Epoch[]} epochs */
function groupByPhase(epochs) {
  const runs = /** @type {Epoch[][]} */ ([]);
  epochs.forEach((epoch, i) =>
    epoch.phase === epochs[i - 1]?.phase ? runs[runs.length - 1].push(epoch) : runs.push([epoch]),
  );
  return runs;
}

/** Shades every other run, and labels those that are wide enough. @param {uPlot} plot @param {Epoch[][]} runs */
function drawPhaseBands(plot, runs) {
  const { ctx, bbox } = plot;
  const toPixel = (/** @type {number} */ x) =>
    Math.min(Math.max(plot.valToPos(x, "x", true), bbox.left), bbox.left + bbox.width);
  const [shade, textColor, inset] = [getThemeColor("surface-muted"), getThemeColor("muted"), 6 * devicePixelRatio];
  ctx.save();
  Object.assign(ctx, {
    font: chartFont.replace("12", String(11 * devicePixelRatio)),
    textAlign: "left",
    textBaseline: "bottom",
  });
  runs.forEach((run, i) => {
    const [left, right] = [toPixel(run[0].epoch - 0.5), toPixel(run[run.length - 1].epoch + 0.5)];
    ctx.fillStyle = shade;
    if (i % 2 === 1) ctx.fillRect(left, bbox.top, right - left, bbox.height);
    ctx.fillStyle = textColor;
    if (ctx.measureText(run[0].phase).width + inset < right - left)
      ctx.fillText(run[0].phase, left + inset, bbox.top - inset);
  });
  ctx.restore();
}

/**
 * The log scale plots log10(loss) on a linear axis, because uPlot's log scale does not terminate on values such as
 * 1e-30.
 * @param {AbortSignal} signal @param {() => boolean} isLogScale
 */
function createLossChart(signal, isLogScale) {
  const toAxisValue = (/** @type {number | null} */ loss) =>
    !isLogScale() ? loss : loss && loss > 0 ? Math.log10(loss) : null;
  const formatLoss = (/** @type {number} */ height) => formatNumber(isLogScale() ? 10 ** height : height);
  let runs = /** @type {Epoch[][]} */ ([]);
  /** Each phase measures its own loss, so no line joins two of them. @type {uPlot.Series.GapsRefiner} */
  const gaps = (plot, _series, _from, _to, existingGaps) => {
    const toPixel = (/** @type {Epoch} */ { epoch }) => Math.round(plot.valToPos(epoch, "x", true));
    const phaseGaps = runs
      .slice(1)
      .map((run, i) => /** @type {[number, number]} */ ([toPixel(runs[i][runs[i].length - 1]), toPixel(run[0])]));
    return [...existingGaps, ...phaseGaps].sort((a, b) => a[0] - b[0]);
  };
  /** @type {Omit<uPlot.Options, "width" | "height">} */
  const options = {
    padding: [24, 20, 0, 0],
    scales: {
      x: { time: false, range: (_, first, last) => [first - 0.5, last + 0.5] },
    },
    axes: [
      createAxis({
        grid: { show: false },
        space: 70,
        filter: (_, splits) => splits.map((epoch) => (epoch > 0 ? epoch : null)),
        incrs: [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7].flatMap((ten) => [ten, 2 * ten, 5 * ten]),
      }),
      createVerticalAxis({ values: (_, heights) => heights.map(formatLoss) }),
    ],
    series: [
      { label: "Epoch", value: createLegendFormatter(formatInteger) },
      createLineSeries("Loss", "accent", { gaps, value: createLegendFormatter(formatLoss) }),
      createLineSeries("Validation loss", "secondary", { gaps, value: createLegendFormatter(formatLoss) }),
    ],
    cursor: { y: false },
    hooks: { drawClear: [(plot) => drawPhaseBands(plot, runs)] },
  };
  const { element, plot } = createChart(signal, "Loss by epoch", options, [[], [], []]);
  /** @param {Epoch[]} epochs */
  function draw(epochs) {
    runs = groupByPhase(epochs);
    element.classList.toggle(
      "one-series",
      epochs.every((item) => item.validation_loss === null),
    );
    plot.setData([
      epochs.map((item) => item.epoch),
      epochs.map((item) => toAxisValue(item.loss)),
      epochs.map((item) => toAxisValue(item.validation_loss)),
    ]);
    return element;
  }
  return draw;
}

/** @param {AbortSignal} signal @param {string} jobPath */
export function createLearningCurve(signal, jobPath) {
  const phase = renderSelect({ "aria-label": "Phase", onchange: draw }, [["", "All phases"]]);
  const logScale = h("input", { type: "checkbox", onchange: draw });
  const plot = createLossChart(signal, () => logScale.checked);
  const [container, controls] = [
    renderStack(renderSkeleton("part")),
    renderRow(h("label", { class: "row" }, logScale, "Log scale"), phase),
  ];
  let epochs = /** @type {Epoch[]} */ ([]);

  function draw() {
    const listedPhases = [...phase.options].map(({ value }) => value);
    for (const name of new Set(epochs.map((item) => item.phase)))
      if (!listedPhases.includes(name)) phase.add(new Option(name, name));
    phase.hidden = phase.length <= 2;
    controls.hidden = false;
    const chartElement = plot(phase.value ? epochs.filter((item) => item.phase === phase.value) : epochs);
    if (!container.contains(chartElement)) setContent(container, chartElement);
  }

  /**
   * Fetches and draws the new epochs. Each request overlaps the last known epoch. If that is gone or differs, the job
   * has restarted, and its history is fetched from the start.
   * @param {Api<"Job">} job
   */
  async function update(job) {
    for (let hasMore = true; hasMore;) {
      const last = epochs.at(-1);
      /** @type {Api<"EpochList">} */
      const page = await requestJSON(`${jobPath}/epochs?limit=25000&after=${last ? last.epoch - 1 : 0}`, { signal });
      if (last && JSON.stringify(page.epochs[0]) !== JSON.stringify(last)) {
        epochs = [];
        phase.length = 1;
        continue;
      }
      const added = page.epochs.slice(last ? 1 : 0);
      epochs = epochs.concat(added);
      hasMore = page.next_after !== undefined;
      if (added.length > 0 && epochs.length > 1) draw();
    }
    if (epochs.length > 1) return;
    controls.hidden = true;
    const message =
      epochs.length > 0
        ? `There was only one epoch, with a loss of ${formatNumber(epochs[0].loss)}.`
        : "No epochs were recorded.";
    setContent(container, renderNotice("neutral", isActive(job) ? "The curve starts with the first epochs." : message));
  }

  controls.hidden = true;
  const element = renderCard("Learning curve", "Lower is better. Each phase has its own measure of loss.", container);
  element.firstElementChild?.append(controls);
  return { element, update };
}
