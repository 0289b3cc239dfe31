// The list of jobs, refreshed by polling.

import { requestJSON, hasScope, url } from "../api.js";
import { renderPrimaryScore } from "../models/scores.js";
import { h } from "../ui/dom.js";
import { formatAlgorithm, formatDuration, formatTimestamp, formatLabel } from "../ui/format.js";
import { renderSelect } from "../ui/forms.js";
import { Loader } from "../ui/loader.js";
import { loadViewState, saveViewState } from "../ui/navigation.js";
import { renderTruncated, renderPager, renderTable } from "../ui/table.js";
import { renderEmptyState, renderHint, renderLink, renderPageHeader, renderStack } from "../ui/widgets.js";
import { startPolling, renderProgressBar, renderStateBadge, stateTones, isActive } from "./status.js";

/** @param {Api<"Job">} job */
const renderResult = (job) =>
  isActive(job) ? renderProgressBar(job) : job.error ? renderTruncated(job.error) : renderPrimaryScore(job.metrics);

/** @type {import("../ui/table.js").Column<Api<"Job">>[]} */
const columns = [
  {
    title: "Model",
    cell: (job) =>
      h(
        "a",
        { href: url`#/jobs/${job.id}`, class: "name" },
        renderTruncated(job.model + (job.version ? `@${job.version}` : "")),
      ),
  },
  { title: "State", cell: renderStateBadge },
  { title: "Result", cell: renderResult, class: "grow" },
  { title: "Algorithm", cell: (job) => formatAlgorithm(job.algorithm), class: "wide-only muted" },
  { title: "Took", cell: (job) => formatDuration(job.timings.fit_seconds), class: "wide-only number muted" },
  { title: "Submitted", cell: (job) => formatTimestamp(job.created_at), class: "wide-only number muted" },
];

/** @param {string} state */
const renderNoJobs = (state) =>
  state
    ? renderHint("No job is in this state.")
    : renderEmptyState(
        "No jobs yet",
        "Each training run shows here, with its progress and its learning curve.",
        hasScope("train") && renderLink("Train a model", "#/train", "primary"),
      );

/** @param {AbortSignal} signal */
export async function renderJobsPage(signal) {
  const container = h("section", { class: "card" });
  const states = Object.keys(stateTones).map((name) => /** @type {[string, string]} */ ([name, formatLabel(name)]));
  /** `cursors` has the cursor of each page up to the current one. */
  let view = loadViewState("jobs", { state: "", cursors: [""] });
  const stateFilter = renderSelect({ "aria-label": "State", onchange: () => showPage([""]) }, [
    ["", "All states"],
    ...states,
  ]);
  stateFilter.value = view.state;
  let hasActiveJobs = false;

  const loader = new Loader(container, {
    fetch(requestSignal) {
      const entries = Object.entries({ limit: "20", state: view.state, cursor: view.cursors.at(-1) ?? "" });
      const query = new URLSearchParams(entries.filter(([, value]) => value));
      return requestJSON(`jobs?${query}`, { signal: requestSignal });
    },
    render(/** @type {Api<"JobList">} */ { jobs, next_cursor: next }) {
      hasActiveJobs = jobs.some(isActive);
      const { state, cursors } = view;
      const pager = renderPager(
        `Page ${cursors.length}`,
        cursors.length > 1 && (() => showPage(cursors.slice(0, -1))),
        !!next && (() => showPage([...cursors, next])),
      );
      return [jobs.length > 0 ? renderTable("Jobs", columns, jobs) : renderNoJobs(state), pager];
    },
  });

  /** @param {string[]} cursors */
  function showPage(cursors) {
    view = { state: stateFilter.value, cursors };
    saveViewState("jobs", view);
    void loader.load();
  }

  await loader.load();
  startPolling(signal, 1000, async () => {
    await loader.refresh();
    return hasActiveJobs ? 1000 : 5000;
  });
  return renderStack(renderPageHeader("Jobs", "Every training run, newest first.", stateFilter), container);
}
