// The Train form. The column table and the plan come from dry runs, so nothing is stored until the user trains.

import { requestJSON, url } from "../api.js";
import { describeSplit } from "../models/scores.js";
import { createReadPanel } from "../read/panel.js";
import { h, setContent } from "../ui/dom.js";
import { formatCount, formatLabel, formatPercent } from "../ui/format.js";
import { renderActionForm } from "../ui/forms.js";
import { Loader } from "../ui/loader.js";
import { navigateTo } from "../ui/navigation.js";
import { encodeList } from "../ui/options.js";
import {
  getErrorMessage,
  renderButton,
  renderCard,
  renderError,
  renderHint,
  renderNotice,
  renderSkeleton,
  renderStack,
  renderWarnings,
} from "../ui/widgets.js";
import { createColumnTable } from "./columns.js";
import { createCurlCard } from "./curl.js";
import { Draft } from "./draft.js";
import { createTrainingFields } from "./fields.js";

/** @typedef {{title: string, file?: File, dataset?: string}} TableSource An upload, or the id of a stored table. */

/** Each dry run uploads the file again, so a larger file is checked only on request. */
const maxAutoCheckBytes = 16 << 20;
const visibleWarningCount = 10;

/** @param {TableSource} source @param {Record<string, string>} initialValues @param {Api<"Algorithm">[]} algorithms */
export function renderTrainForm({ title, file, dataset = "" }, initialValues, algorithms) {
  const draft = new Draft(initialValues);
  /** @type {ReturnType<typeof createReadPanel> | undefined} */
  const readPanel = file && createReadPanel(file, draft.values, () => tableLoader.load());
  const fields = createTrainingFields(draft, algorithms, Boolean(readPanel));
  const curl = createCurlCard(file?.name);
  const [sidebar, suggestions] = [renderStack(), h("div")];
  /** The last successful read. @type {{query: string, warnings: string[], redraw: () => void} | undefined} */
  let lastRead;

  const buildSourceQuery = () => readPanel?.buildQuery() ?? new URLSearchParams({ dataset });
  /** @template T @param {string} path @param {AbortSignal} [signal] @returns {Promise<T>} */
  const postTable = (path, signal) => requestJSON(path, { method: "POST", body: file, signal });

  function buildTrainQuery() {
    const query = new URLSearchParams([...fields.buildQuery(), ...buildSourceQuery()]);
    const { name, columns } = draft.getFeatureOption();
    if (columns.length > 0) query.set(name, encodeList(columns));
    return query;
  }

  const tableLoader = new Loader(renderStack(renderSkeleton("part")), {
    async fetch(signal) {
      const query = String(buildSourceQuery());
      /** @type {Api<"TableSummary">} */
      const summary = await postTable(`datasets?dry_run=true&${query}`, signal);
      return { query, ...summary };
    },
    render({ query, rows, columns, warnings }) {
      draft.setColumns(columns);
      const { element, redraw } = createColumnTable(draft, update);
      if (!lastRead) sidebar.append(h("section", { class: "card" }, form, planLoader.container), curl.element);
      lastRead = { query, warnings, redraw };
      setContent(
        suggestions,
        readPanel?.renderSuggestions([...columns.map(({ problem }) => problem ?? ""), ...warnings]),
      );
      update();
      return [
        renderHint(`${formatCount(rows, "row")} and ${formatCount(columns.length, "column")}`),
        element,
        suggestions,
      ];
    },
    renderFailure: readPanel?.renderFailure,
  });

  const planLoader = new Loader(h("div", { class: "stack", "aria-live": "polite" }), {
    fetch: (signal) => postTable(`train?dry_run=true&${buildTrainQuery()}`, signal),
    render(/** @type {Api<"Plan">} */ plan) {
      draft.applyPlan(plan);
      lastRead?.redraw();
      curl.show(buildTrainQuery());
      return [renderNotice("accent", describePlan(plan)), renderWarnings(plan.warnings, visibleWarningCount)];
    },
    renderFailure: (error) => [renderError(error), readPanel?.renderSuggestions([getErrorMessage(error)])],
  });

  /** Renders the draft, and requests its plan. */
  function update() {
    fields.update();
    lastRead?.redraw();
    curl.show(buildTrainQuery());
    if ((file?.size ?? 0) <= maxAutoCheckBytes) return void planLoader.load();
    const checkButton = renderButton("Check without training", () => planLoader.load());
    planLoader.reset([checkButton, renderWarnings(lastRead?.warnings, visibleWarningCount)]);
  }

  async function submit() {
    // A read option may rename columns, so the target and features are valid only after the table is read with it.
    const isReadCurrent = () => lastRead?.query === String(buildSourceQuery());
    if (!isReadCurrent()) await tableLoader.load();
    if (!isReadCurrent()) throw new Error("The file could not be read with the current options.");
    /** @type {Api<"Job">} */
    const job = await postTable(`train?${buildTrainQuery()}`);
    navigateTo(url`#/jobs/${job.id}`);
  }

  const form = renderActionForm("Train", fields.element, submit);
  fields.element.addEventListener("change", update);
  void tableLoader.load();
  const sourceCard = renderCard(title, null, tableLoader.container, readPanel?.element);
  sourceCard.classList.add("source");
  return h("div", { class: "split" }, sourceCard, sidebar);
}

/** @param {Api<"Plan">} plan */
function describePlan({ task, classes, features = [], rows, validation, split }) {
  const kind = formatLabel(task) + (classes ? ` into ${formatCount(classes.length, "class", "classes")}` : "");
  const source =
    task === "forecast"
      ? formatCount(rows, "value")
      : `${formatCount(features.length, "column")} and ${formatCount(rows, "row")}`;
  const advice =
    task === "forecast"
      ? "Check the columns whose future values you know, to use them as covariates."
      : describeSplit(split);
  return `${kind}, from ${source}. ${validation ? `${formatPercent(validation)} of them are` : "None are"} held out for scoring. ${advice}`;
}
