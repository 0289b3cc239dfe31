// Metrics of logged predictions against the labels that were sent to /feedback.

import { requestJSON, url } from "../api.js";
import { createAxis, createChart, createLegendFormatter, createLineSeries, createVerticalAxis } from "../ui/chart.js";
import { h, setContent } from "../ui/dom.js";
import { formatInteger } from "../ui/format.js";
import { renderField, renderSelect } from "../ui/forms.js";
import { Loader } from "../ui/loader.js";
import { createPagedView, renderTable } from "../ui/table.js";
import { renderBadge, renderCard, renderHint, renderNotice, renderStack } from "../ui/widgets.js";
import { getReportedMetrics, listAvailableMetrics } from "./scores.js";

/** @import { MetricSpec } from "./scores.js" */

const millisecondsPerDay = 86_400_000;

/** The theme color of each role's line. @type {Record<string, string>} */
const roleColors = { live: "accent", canary: "secondary", shadow: "success", inactive: "muted" };

/** Limits the chart's lines. Versions with a role come first. */
const maxLineCount = 6;

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderPerformanceCard(signal, model) {
  const specs = listAvailableMetrics(getReportedMetrics(model.metrics));
  if (specs.length === 0) return null;
  const metricSelect = renderSelect(
    {},
    specs.map(({ title }) => title),
  );
  const windowSelect = renderSelect({}, [
    ["24h", "1 day"],
    ["168h", "7 days"],
    ["720h", "30 days"],
    ["8760h", "1 year"],
  ]);
  windowSelect.value = "720h";
  let chartLifetime = new AbortController();
  const output = renderStack();

  /** @param {Api<"Performance">} performance */
  function showPerformance(performance) {
    const { versions, days } = performance;
    chartLifetime.abort();
    chartLifetime = new AbortController();
    const spec = specs[metricSelect.selectedIndex];
    const sorted = versions.toSorted(
      (a, b) => Object.keys(roleColors).indexOf(a.role) - Object.keys(roleColors).indexOf(b.role),
    );
    const columns = listColumns(model.name, spec);
    setContent(
      output,
      createPagedView(sorted, maxLineCount, (page) => renderTable("Live performance", columns, page)).element,
      days.length > 1
        ? renderDailyChart(AbortSignal.any([signal, chartLifetime.signal]), spec, sorted.slice(0, maxLineCount), days)
        : renderHint("A chart by day appears once the predictions span two days."),
    );
    metricSelect.onchange = () => showPerformance(performance);
    return output;
  }
  const loader = new Loader(renderStack(), {
    fetch: (requestSignal) =>
      requestJSON(url`models/${model.name}/performance?window=${windowSelect.value}`, { signal: requestSignal }),
    render: (/** @type {Api<"Performance">} */ performance) =>
      performance.versions.length > 0
        ? showPerformance(performance)
        : renderNotice(
            "neutral",
            "There are no labels in this window. Turn on the log, and send the true values to /feedback.",
          ),
  });
  windowSelect.addEventListener("change", () => loader.load());
  void loader.load();
  const controls = h(
    "div",
    { class: "row controls" },
    renderField("Metric", metricSelect),
    renderField("Window", windowSelect),
  );
  return renderCard(
    "Live performance",
    "Predictions in production, scored against their labels.",
    controls,
    loader.container,
  );
}

/** @param {string} name @param {MetricSpec} spec @returns {import("../ui/table.js").Column<Api<"VersionPerformance">>[]} */
const listColumns = (name, { key, title, format }) => [
  {
    title: "Version",
    cell: ({ version, role }) => [
      h("a", { href: url`#/models/${name}@${version}` }, `Version ${version}`),
      " ",
      renderBadge(role, role === "live" ? "success" : "neutral"),
    ],
  },
  { title, cell: ({ metrics }) => format(metrics?.[key]), class: "number" },
  { title: "In validation", cell: ({ validation }) => format(validation?.[key]), class: "number muted" },
  {
    title: "Against live, on the same rows",
    cell: ({ comparison }) =>
      comparison ? `${format(comparison.metrics?.[key])} against ${format(comparison.live_metrics?.[key])}` : "–",
    class: "number",
  },
  {
    title: "Labeled rows",
    cell: ({ metrics }) => formatInteger(metrics?.rows) + (metrics?.sampled ? " (a sample)" : ""),
    class: "number muted",
  },
];

/**
 * The x values are days since 1970, so ticks fall on UTC days.
 * @param {AbortSignal} signal @param {MetricSpec} spec @param {Api<"VersionPerformance">[]} versions @param {Api<"DayPerformance">[]} days
 */
function renderDailyChart(signal, { key, title, format }, versions, days) {
  const sortedDays = days.toSorted((a, b) => a.day.localeCompare(b.day));
  const formatDay = (/** @type {number} */ day) => new Date(day * millisecondsPerDay).toISOString().split("T")[0];
  /** @type {Omit<uPlot.Options, "width" | "height">} */
  const options = {
    padding: [10, 36, 0, 0],
    scales: { x: { time: false } },
    axes: [
      createAxis({ space: 100, incrs: [1, 2, 7, 14, 28, 91, 182, 364], values: (_, splits) => splits.map(formatDay) }),
      createVerticalAxis({ values: (_, splits) => splits.map((value) => format(value)) }),
    ],
    series: [
      { label: "Day", value: createLegendFormatter(formatDay) },
      ...versions.map(({ version, role }) =>
        createLineSeries(`Version ${version}, ${role}`, roleColors[role], { value: createLegendFormatter(format) }),
      ),
    ],
    cursor: { y: false },
  };
  const lines = versions.map(({ version }) =>
    sortedDays.map((day) => day.versions.find((item) => item.version === version)?.metrics?.[key] ?? null),
  );
  const dayNumbers = sortedDays.map(({ day }) => Date.parse(day) / millisecondsPerDay);
  return createChart(signal, `${title} by day`, options, [dayNumbers, ...lines]).element;
}
