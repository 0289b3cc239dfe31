// Tables, pagination and bar lists.

import { setContent, h } from "./dom.js";
import { formatInteger } from "./format.js";
import { loadViewState, saveViewState } from "./navigation.js";
import { renderHint, renderRow, renderStack } from "./widgets.js";

/** @import { Content } from "./dom.js" */

/**
 * @template T
 * @typedef {object} Column
 * @property {Content} title
 * @property {(item: T) => Content} cell
 * @property {string} [class] "number" aligns right, "grow" takes the remaining width, "wrap" wraps, and "wide-only" is hidden on narrow screens.
 */

/** @template T @param {string} label @param {Column<T>[]} columns @param {T[]} items @param {T} [current] */
export function renderTable(label, columns, items, current) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)),
  );
  const rows = items.map((item) =>
    h(
      "tr",
      { "aria-current": item === current && "true" },
      columns.map((column) => h("td", { class: column.class }, column.cell(item))),
    ),
  );
  return h("div", { class: "scroll" }, h("table", { "aria-label": label }, h("thead", {}, head), h("tbody", {}, rows)));
}

/** Text that is truncated with an ellipsis if it overflows. @param {string} text */
export const renderTruncated = (text) => h("span", { class: "truncate", title: text }, text);

/** @param {Content[][]} entries Pairs of a name and its value. */
export const renderFacts = (entries) =>
  h(
    "dl",
    { class: "facts" },
    entries.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** A button that stays focusable while it is disabled. @param {string} label @param {string} symbol @param {false | (() => unknown)} action */
export const renderStepButton = (label, symbol, action) =>
  h(
    "button",
    {
      type: "button",
      class: "step",
      "aria-label": label,
      title: label,
      "aria-disabled": !action && "true",
      onclick: action,
    },
    symbol,
  );

/** @param {string} position @param {false | (() => unknown)} onPrevious @param {false | (() => unknown)} onNext */
export const renderPager = (position, onPrevious, onNext) =>
  (onPrevious || onNext) &&
  h(
    "div",
    { class: "pager" },
    renderHint(position),
    renderRow(renderStepButton("Previous page", "‹", onPrevious), renderStepButton("Next page", "›", onNext)),
  );

/**
 * Shows items a page at a time.
 * @template T
 * @param {T[]} items @param {number} pageSize @param {(page: T[]) => Content} renderPage
 * @param {object} [options]
 * @param {(item: T) => string} [options.getText] Enables a filter, if there are more than two pages.
 * @param {string} [options.stateKey] Stores the filter and the page in the history entry, under this key.
 */
export function createPagedView(items, pageSize, renderPage, { getText, stateKey } = {}) {
  const container = renderStack();
  const initial = loadViewState(stateKey ?? "", { query: "", start: 0 });
  const hasFilter = getText && items.length > 2 * pageSize;
  const filter = h("input", {
    type: "search",
    value: hasFilter && initial.query,
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    oninput: () => showPage(0),
  });
  let start = initial.start;

  /** @param {number} index */
  function showPage(index) {
    start = index;
    if (stateKey) saveViewState(stateKey, { query: filter.value, start });
    redraw();
  }
  function redraw() {
    const query = filter.value.toLowerCase();
    const matches = query ? items.filter((item) => getText?.(item).toLowerCase().includes(query)) : items;
    if (start >= matches.length) start = 0;
    const end = Math.min(start + pageSize, matches.length);
    const position = `${formatInteger(start + 1)}–${formatInteger(end)} of ${formatInteger(matches.length)}`;
    const pager = renderPager(
      position,
      start > 0 && (() => showPage(start - pageSize)),
      end < matches.length && (() => showPage(end)),
    );
    setContent(
      container,
      matches.length > 0 ? renderPage(matches.slice(start, end)) : renderHint("Nothing matches."),
      pager,
    );
  }
  redraw();
  return { element: renderStack(hasFilter && filter, container), redraw };
}

/** A bar that is filled to a fraction from 0 to 1. @param {number} fraction @param {string} [color] */
export const renderBar = (fraction, color) =>
  h("span", { class: "bar", "--fraction": Math.min(Math.max(fraction, 0), 1), "--color": color });

/** @typedef {{name: string, fraction: number, text: string, color?: string}} BarRow */

/** @param {BarRow[]} rows */
export const renderBars = (rows) =>
  h(
    "ul",
    { class: "bars" },
    rows.map(({ name, fraction, text, color }) =>
      h("li", {}, renderTruncated(name), renderBar(fraction, color), h("span", { class: "number" }, text)),
    ),
  );
