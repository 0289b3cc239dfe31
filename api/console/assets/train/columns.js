// The table of columns: how each was read, and whether it is a feature.

import { h } from "../ui/dom.js";
import { formatCount, formatInteger, formatNumber } from "../ui/format.js";
import { createPagedView, renderTable, renderTruncated } from "../ui/table.js";
import { renderBadge } from "../ui/widgets.js";

/** @param {Api<"Column">} column */
function summarizeValues({ type, summary: { min, max, unit, earliest, latest, distinct, common } }) {
  if (earliest) return `${earliest} to ${latest}`;
  if (type === "number" && min !== undefined) return `${formatNumber(min)} to ${formatNumber(max)} ${unit ?? ""}`;
  const values = (common ?? []).slice(0, 3).map(({ value }) => (value.length > 24 ? `${value.slice(0, 23)}…` : value));
  const otherCount = (distinct ?? 0) - values.length;
  return values.join(", ") + (otherCount > 0 ? ` and ${formatCount(otherCount, "other")}` : "");
}

/** @param {import("./draft.js").Draft} draft @param {() => void} onToggle */
export function createColumnTable(draft, onToggle) {
  /** @param {Api<"Column">} column */
  function renderCheckbox({ name }) {
    const hasRole = Boolean(draft.getRole(name));
    function onchange() {
      draft.toggleFeature(name);
      onToggle();
    }
    const checked = hasRole || draft.isFeature(name);
    return h("input", { type: "checkbox", "aria-label": `Use ${name}`, checked, disabled: hasRole, onchange });
  }

  /** @param {Api<"Column">} column */
  function renderName({ name }) {
    const isCovariate = draft.isForecast && draft.isFeature(name);
    const role = draft.getRole(name) ?? draft.getAuxiliaryRole(name) ?? (isCovariate && "covariate");
    return h("div", { class: "row name" }, renderTruncated(name), role && renderBadge(role, "accent"));
  }

  /** @param {Api<"Column">} column */
  function renderValues(column) {
    const reason = draft.getExclusionReason(column.name);
    return [
      column.problem ? h("small", {}, column.problem) : renderTruncated(summarizeValues(column)),
      reason && h("small", { class: "exclusion-reason" }, `Left out: ${reason}`),
    ];
  }

  /** @type {import("../ui/table.js").Column<Api<"Column">>[]} */
  const layout = [
    { title: "Use", cell: renderCheckbox },
    { title: "Column", cell: renderName },
    { title: "Read as", cell: ({ type }) => renderBadge(type, type === "unreadable" ? "danger" : "neutral") },
    { title: "Values", cell: renderValues, class: "grow muted" },
    { title: "Missing", cell: ({ missing }) => formatInteger(missing), class: "number muted" },
  ];
  const view = createPagedView(draft.columns, 20, (page) => renderTable("Columns", layout, page), {
    getText: ({ name }) => name,
  });
  view.element.classList.add("columns");
  return view;
}
