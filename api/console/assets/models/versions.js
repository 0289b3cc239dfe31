// A model's versions side by side.

import { requestJSON, hasScope, url } from "../api.js";
import { h } from "../ui/dom.js";
import { formatAlgorithm, formatTimestamp, formatParam, formatInteger, formatLabel } from "../ui/format.js";
import { renderTruncated, createPagedView, renderTable } from "../ui/table.js";
import { renderAsync, renderBadge, renderCard, renderRow } from "../ui/widgets.js";
import { renderDeleteVersionButton, renderPromoteButton } from "./actions.js";
import { getReportedMetrics, metricSpecs, describeScoredRows } from "./scores.js";

/** @typedef {Api<"Model">} Model */
/** @typedef {[title: import("../ui/dom.js").Content, cell: (version: Model) => import("../ui/dom.js").Content]} ComparisonRow */

/** @param {Api<"Aliases">} aliases @param {number} version */
export const renderAliasBadges = (aliases, version) =>
  Object.keys(aliases)
    .filter((alias) => aliases[alias] === version)
    .map((alias) => renderBadge(alias, alias === "live" ? "success" : "neutral"));

/** The scores that any of the versions has, and the settings in which they differ. @param {Model[]} versions @returns {ComparisonRow[]} */
function buildComparisonRows(versions) {
  const scores = metricSpecs.filter(({ key }) =>
    versions.some(({ metrics }) => typeof getReportedMetrics(metrics)?.[key] === "number"),
  );
  const settings = [...new Set(versions.flatMap(({ params }) => Object.keys(params)))];
  const differs = (/** @type {string} */ name) =>
    new Set(versions.filter(({ params }) => name in params).map(({ params }) => formatParam(params[name]))).size > 1;
  return [
    ["Trained", (version) => formatTimestamp(version.created_at)],
    ["Target", ({ target }) => renderTruncated(formatParam(target))],
    ["Algorithm", ({ algorithm }) => formatAlgorithm(algorithm)],
    ["Rows", ({ rows }) => formatInteger(rows)],
    [
      "Features",
      ({ features, forecast }) => (forecast && features.length === 0 ? "Its own past" : formatInteger(features.length)),
    ],
    ["Scored on", describeScoredRows],
    ...scores.map(
      ({ key, title, format, better }) =>
        /** @type {ComparisonRow} */ ([
          [title, h("small", { class: "definition" }, `${better} is better`)],
          ({ metrics }) => format(getReportedMetrics(metrics)?.[key]),
        ]),
    ),
    ...settings
      .filter(differs)
      .map(
        (name) =>
          /** @type {ComparisonRow} */ ([
            formatLabel(name),
            ({ params }) => renderTruncated(formatParam(params[name])),
          ]),
      ),
  ];
}

/** @param {AbortSignal} signal @param {Model} model @param {number[]} numbers */
async function renderComparison(signal, model, numbers) {
  const { name, aliases } = model;
  /** @type {Model[]} */
  const versions = await Promise.all(
    numbers.map((version) =>
      version === model.version ? model : requestJSON(url`models/${name}@${version}`, { signal }),
    ),
  );
  /** @param {Model} item */
  const renderActions = (item) =>
    renderRow(
      item.version !== aliases.live && renderPromoteButton(signal, item),
      !Object.values(aliases).includes(item.version) && renderDeleteVersionButton(signal, item),
    );
  const rows = buildComparisonRows(versions);
  if (hasScope("admin")) rows.unshift(["", renderActions]);
  const columns = versions.map((item) => ({
    title: [
      h("a", { href: url`#/models/${name}@${item.version}` }, `Version ${item.version}`),
      " ",
      renderAliasBadges(aliases, item.version),
    ],
    cell: (/** @type {ComparisonRow} */ [, renderCell]) => renderCell(item),
    class: item === model ? "selected" : undefined,
  }));
  return h(
    "div",
    { class: "versions" },
    renderTable("Versions", [{ title: "", cell: ([title]) => title, class: "muted" }, ...columns], rows),
  );
}

/** The live version is the first column of every page. @param {AbortSignal} signal @param {Model} model */
export function renderVersionsCard(signal, model) {
  const { live } = model.aliases;
  const others = model.versions.filter((version) => version !== live).sort((a, b) => b - a);
  if (others.length === 0)
    return renderCard(
      "Versions",
      "This is the only one. Train under the same name to add another, and compare them here.",
    );
  const view = createPagedView(
    others,
    3,
    (page) => renderAsync(renderComparison(signal, model, live ? [live, ...page] : page)),
    { stateKey: "versions" },
  );
  return renderCard(
    "Versions",
    `Callers of ${model.name} get the live one. The others are listed newest first.`,
    view.element,
  );
}
