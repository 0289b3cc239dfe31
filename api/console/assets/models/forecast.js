// A series' history, its forecast and the prediction interval.

import { ApiError, requestJSON, hasScope } from "../api.js";
import {
  createAxis,
  createChart,
  createLineSeries,
  createLegendFormatter,
  getThemeColor,
  createVerticalAxis,
} from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { downloadFile } from "../ui/download.js";
import { formatNumber, formatPercent } from "../ui/format.js";
import { renderField, renderFileInput, renderSelect } from "../ui/forms.js";
import { Loader } from "../ui/loader.js";
import { encodeList } from "../ui/options.js";
import { createPagedView, renderTable } from "../ui/table.js";
import {
  renderActionButton,
  renderCard,
  renderDetails,
  renderError,
  renderHint,
  renderNotice,
  renderStack,
  renderWarnings,
} from "../ui/widgets.js";
import { formatRef } from "./ref.js";

/** @param {AbortSignal} signal @param {Api<"Model">} model @param {Api<"ForecastSummary">} summary */
export function renderForecastCard(
  signal,
  model,
  { history, horizon, series_count: seriesCount, series: seriesColumn, covariates = [] },
) {
  const series = renderSelect(
    {},
    history.map((item) => item.series ?? ""),
  );
  const steps = h("input", { type: "number", min: 1, value: horizon });
  const level = renderSelect(
    {},
    [0.5, 0.8, 0.9, 0.95, 0.99].map((value) => /** @type {[string, string]} */ ([String(value), formatPercent(value)])),
  );
  level.value = "0.9";
  const chart = createForecastChart(signal);
  /** The future values of the covariates. @type {File | undefined} */
  let file;

  /** @param {Record<string, string>} [overrides] */
  function buildPath(overrides) {
    const options = { model: formatRef(model), horizon: steps.value || String(horizon), level: level.value };
    return `forecast?${new URLSearchParams({ ...options, ...overrides })}`;
  }
  /** @param {AbortSignal} requestSignal @param {Record<string, string>} overrides @returns {Promise<Api<"Forecast">>} */
  const requestForecast = (requestSignal, overrides) =>
    requestJSON(buildPath(overrides), { method: "POST", body: file, signal: requestSignal });

  /** The model's summary names only the first series, but a one-step forecast names them all. @param {AbortSignal} requestSignal */
  async function addRemainingSeries(requestSignal) {
    const response = await requestForecast(requestSignal, { horizon: "1" });
    const listed = new Set([...series.options].map(({ value }) => value));
    for (const name of Object.keys(response.series ?? {})) if (!listed.has(name)) series.add(new Option(name, name));
  }

  /** @param {Partial<Api<"Forecast">>} response */
  function renderForecast(response) {
    const past = history.find((item) => (item.series ?? "") === series.value);
    const future = response.series?.[series.value] ?? response;
    chart.draw(past ?? { times: [], values: [] }, future);
    return [
      (past ?? future.times) && chart.element,
      !past && history.length > 0 && renderHint(`The history is shown only for the first ${history.length} series.`),
      file && renderHint(`With the covariates in ${file.name}. The history shown is that of training.`),
      renderWarnings(response.warnings),
      future.times && renderDetails("Values", renderValueTable(future)),
    ];
  }

  const loader = new Loader(renderStack(), {
    /** @returns {Promise<Partial<Api<"Forecast">>>} */
    async fetch(requestSignal) {
      if (!hasScope("predict")) return {};
      if (!seriesColumn) return requestForecast(requestSignal, {});
      // A file need not have covariates for every series, so this may fail while the chosen one succeeds.
      if (series.length < seriesCount)
        await addRemainingSeries(requestSignal).catch((error) => {
          if (series.length === 0) throw error;
        });
      return requestForecast(requestSignal, { series: encodeList([series.value]) });
    },
    render: renderForecast,
    renderFailure(error) {
      // The training table may have supplied future values, so the first request is made without a file.
      const needsFile = covariates.length > 0 && !file && error instanceof ApiError && error.status === 422;
      if (!needsFile) return renderError(error);
      return [renderNotice("accent", `Choose a file of future values: ${error.message}.`), ...renderForecast({})];
    },
  });

  const csv = renderActionButton("↓ CSV", () =>
    downloadFile(`${model.name}-forecast.csv`, buildPath(), { method: "POST", body: file, accept: "text/csv" }),
  );
  const fileInput = renderFileInput((chosen) => {
    file = chosen;
  });
  const controls = h(
    "div",
    { class: "row controls", onchange: () => loader.load() },
    seriesColumn && renderField(String(seriesColumn), series),
    hasScope("predict") && [
      renderField("Steps ahead", steps),
      renderField("Band", level),
      covariates.length > 0 && h("label", { class: "button" }, fileInput, "Choose future values"),
      csv,
    ],
  );
  void loader.load();
  const covariateNote = covariates.length > 0 ? ` Covariates: ${covariates.join(", ")}.` : "";
  return renderCard(
    "Forecast",
    `The latest values, and what should follow.${covariateNote}`,
    controls,
    loader.container,
  );
}

/** @param {Api<"ForecastPath">} future */
function renderValueTable({ times = [], predictions = [], lower = [], upper = [] }) {
  const paths = Object.entries({ Forecast: predictions, Lower: lower, Upper: upper });
  /** @type {import("../ui/table.js").Column<number>[]} */
  const columns = [
    { title: "Time", cell: (i) => times[i] },
    ...paths.map(([title, all]) => ({
      title,
      cell: (/** @type {number} */ i) => formatNumber(all[i]),
      class: "number",
    })),
  ];
  return createPagedView([...times.keys()], 12, (page) => renderTable("Forecast", columns, page)).element;
}

/** The x values are step indices, labeled with the API's time strings, so the chart needs no calendar logic. @param {AbortSignal} signal */
function createForecastChart(signal) {
  let times = /** @type {string[]} */ ([]);
  const boundStyle = { width: 0, points: { show: false } };
  /** @type {Omit<uPlot.Options, "width" | "height">} */
  const options = {
    scales: { x: { time: false } },
    axes: [
      createAxis({
        grid: { show: false },
        space: () => 40 + 8 * (times[0]?.length ?? 0),
        values: (_, splits) => splits.map((i) => times[i] ?? ""),
      }),
      createVerticalAxis(),
    ],
    series: [
      { label: "Time", value: createLegendFormatter((i) => times[i]) },
      createLineSeries("History", "muted", { width: 1.5, points: { show: false } }),
      createLineSeries("Forecast", "accent"),
      createLineSeries("Lower", "band", boundStyle),
      createLineSeries("Upper", "band", boundStyle),
    ],
    bands: [{ series: [4, 3], fill: () => getThemeColor("band") }],
    cursor: { y: false },
  };
  const { element, plot } = createChart(signal, "The history, the forecast and its band", options, [
    [],
    [],
    [],
    [],
    [],
  ]);

  /** @param {Api<"RecentValues">} past @param {Api<"ForecastPath">} future */
  function draw(past, { times: futureTimes = [], predictions = [], lower = [], upper = [] }) {
    const historyLength = futureTimes.length > 0 ? Math.max(60, 8 * futureTimes.length) : Infinity;
    const observed = past.values.slice(-historyLength);
    // The forecast and its band start at the last observed value.
    const prefix = observed.map((value, i) => (i === observed.length - 1 && futureTimes.length > 0 ? value : null));
    times = [...past.times.slice(-historyLength), ...futureTimes].map(String);
    plot.setData([
      [...times.keys()],
      [...observed, ...futureTimes.map(() => null)],
      ...[predictions, lower, upper].map((path) => [...prefix, ...path]),
    ]);
  }
  return { element, draw };
}
