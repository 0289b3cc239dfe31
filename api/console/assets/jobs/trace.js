// The textbook's table, to step through pattern by pattern.

import { requestJSON, url } from "../api.js";
import { setContent, h } from "../ui/dom.js";
import { downloadFile } from "../ui/download.js";
import { formatCount, createDecimalFormatter, formatInteger } from "../ui/format.js";
import { renderFacts, createPagedView, renderStepButton, renderTable } from "../ui/table.js";
import {
  renderActionButton,
  renderButton,
  renderCard,
  renderHint,
  renderAsync,
  renderRow,
  renderStack,
} from "../ui/widgets.js";
import { createBoundaryChart, createUnitReader } from "./boundary.js";
import { renderEncoding } from "./encoding.js";

const [pageSize, maxColumnCount, playIntervalMilliseconds] = [8, 40, 900];

/** The table has four decimals, as in textbooks. The step details have seven, to allow checking by hand. */
const [formatShort, formatPrecise] = [createDecimalFormatter(4), createDecimalFormatter(7)];

/** @param {AbortSignal} signal @param {Api<"Job">} job */
export function renderTraceCard(signal, job) {
  const isMatrix = job.algorithm === "rbf";
  const path = url`jobs/${job.id}/trace`;
  async function load() {
    /** @type {Api<"Trace">} */
    const trace = await requestJSON(path, { signal });
    return [
      isMatrix || trace.rows.length === 0
        ? createPagedView(trace.rows, pageSize, (page) => renderTraceTable(trace, page)).element
        : renderStepper(signal, trace, job.task),
      trace.columns.length > maxColumnCount &&
        renderHint(`These are the first ${maxColumnCount} of ${formatCount(trace.columns.length, "column")}.`),
      trace.truncated && renderHint(`Only the first ${formatCount(trace.rows.length, "row")} were recorded.`),
      renderEncoding(trace),
    ];
  }
  const element = isMatrix
    ? renderCard("The matrix G", "A row for each pattern, and a column for each center.", renderAsync(load()))
    : renderCard(
        "Step by step",
        "A row for each pattern presented, with the weights after its update.",
        renderAsync(load()),
      );
  element.firstElementChild?.append(
    renderRow(renderActionButton("↓ Trace", () => downloadFile(`${job.model}-${job.version}-trace.json`, path))),
  );
  return element;
}

/** @param {Api<"Trace">} trace @param {number[][]} rows @param {number[]} [current] */
function renderTraceTable(trace, rows, current) {
  const columns = trace.columns
    .slice(0, maxColumnCount)
    .map((title, i) => ({ title, cell: (/** @type {number[]} */ values) => formatShort(values[i]), class: "number" }));
  const element = renderTable("Trace", columns, rows, current);
  element.classList.add("dense");
  return element;
}

/** Lists the inputs, outputs and updated weights of one step. @param {Api<"Trace">} trace @param {number} step */
function renderStepDetails(trace, step) {
  const [values, getUnits] = [trace.rows[step], createUnitReader(trace)];
  const selectValues = (/** @type {RegExp} */ pattern) => values.filter((_, i) => pattern.test(trace.columns[i]));
  const formatList = (/** @type {number[]} */ numbers) =>
    numbers.slice(0, 6).map(formatPrecise).join(",  ") + (numbers.length > 6 ? ", …" : "");
  const quantities = Object.entries({
    Inputs: /^x\d+$/,
    Target: /^target\d*$/,
    Net: /^net\d*$/,
    Output: /^y\d*$/,
    Error: /^error\d*$/,
  }).map(([name, pattern]) => [name, formatList(selectValues(pattern))]);
  /** @param {string} label @param {number} unitStep */
  const listWeights = (label, unitStep) =>
    getUnits(unitStep)
      .slice(0, 4)
      .map((unit, i, all) => {
        const isUnchanged = unitStep >= 0 && String(getUnits(unitStep - 1)[i]) === String(unit);
        return [
          all.length > 1 ? `${label}, unit ${i + 1}` : label,
          formatList(unit) + (isUnchanged ? " (unchanged)" : ""),
        ];
      });
  return [
    h("h3", {}, `Epoch ${formatInteger(values[0])}, pattern ${formatInteger(values[1])}`),
    renderFacts([
      ...(step === 0 ? listWeights("Initial w, b", -1) : []),
      ...quantities,
      ...listWeights("New w, b", step),
    ]),
  ];
}

/** @param {AbortSignal} signal @param {Api<"Trace">} trace @param {Api<"Task">} task */
function renderStepper(signal, trace, task) {
  const last = trace.rows.length - 1;
  const twoInputs = trace.columns.includes("x2") && !trace.columns.includes("x3");
  const boundary = twoInputs && task === "classification" && createBoundaryChart(signal, trace);
  /** @type {HTMLInputElement} */
  const slider = h("input", {
    type: "range",
    min: 0,
    max: last,
    value: 0,
    "aria-label": "Step",
    oninput: () => goTo(slider.valueAsNumber),
  });
  const play = renderButton("Play", () => setPlaying(!timer), "primary");
  const [steps, details, rows] = [renderRow(), h("div", { class: "stack", "aria-live": "polite" }), h("div")];
  let timer = 0;

  /** @param {number} step */
  function show(step) {
    slider.valueAsNumber = step;
    slider.ariaValueText = `Step ${formatInteger(step + 1)} of ${formatInteger(last + 1)}`;
    const first = step - (step % pageSize);
    setContent(
      steps,
      renderStepButton("Previous step", "‹", step > 0 && (() => goTo(step - 1))),
      renderStepButton("Next step", "›", step < last && (() => goTo(step + 1))),
      renderHint(slider.ariaValueText),
    );
    setContent(details, renderStepDetails(trace, step));
    const scrollOffset = rows.firstElementChild?.scrollLeft ?? 0;
    setContent(rows, renderTraceTable(trace, trace.rows.slice(first, first + pageSize), trace.rows[step]));
    rows.firstElementChild?.scrollTo(scrollOffset, 0);
    if (boundary) boundary.showStep(step);
    if (step === last) setPlaying(false);
  }
  /** @param {number} step */
  function goTo(step) {
    setPlaying(false);
    show(step);
  }
  /** @param {boolean} playing */
  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(() => show(slider.valueAsNumber + 1), playIntervalMilliseconds) : 0;
    play.textContent = playing ? "Pause" : "Play";
    if (playing) show((slider.valueAsNumber + 1) % (last + 1));
  }
  signal.addEventListener("abort", () => setPlaying(false));
  show(0);
  return renderStack(
    h(
      "div",
      { class: "two-columns" },
      boundary && boundary.element,
      renderStack(renderRow(play, steps), slider, details),
    ),
    rows,
  );
}
