// One job, live until it finishes.

import { requestJSON, hasScope, url } from "../api.js";
import { renderChanges } from "../models/changes.js";
import { renderScoreTiles } from "../models/scores.js";
import { setContent, h } from "../ui/dom.js";
import {
  formatAlgorithm,
  formatCount,
  formatDuration,
  formatParam,
  formatTimestamp,
  formatPercent,
} from "../ui/format.js";
import {
  renderActionButton,
  renderCard,
  renderHint,
  renderLink,
  renderNotice,
  renderPageHeader,
  renderStack,
  renderWarnings,
} from "../ui/widgets.js";
import { createLearningCurve } from "./curve.js";
import { renderOptionsCard } from "./options.js";
import { startPolling, renderProgressBar, renderStateBadge, isActive } from "./status.js";
import { renderTraceCard } from "./trace.js";

/** @type {Record<Api<"StopReason">, string>} */
const stopDescriptions = { converged: "converged", stalled: "stalled", max_epochs: "stopped at its limit" };

/** An import is recorded as a job without a dataset. @param {Api<"Job">} job */
const isImport = (job) => job.dataset === "";

/** @param {AbortSignal} signal @param {string} id */
export async function renderJobPage(signal, id) {
  const path = url`jobs/${id}`;
  const [header, status, results] = [h("div"), renderStack(), renderStack()];
  const curve = createLearningCurve(signal, path);
  const cancel = renderActionButton("Cancel", () => requestJSON(`${path}/cancel`, { method: "POST" }));
  /** @type {Api<"Job">} */
  let job = await requestJSON(path, { signal });
  const hasOptions = hasScope("train") && !isImport(job);
  /** @type {Api<"TrainOptions">} */
  const options = hasOptions ? await requestJSON(`${path}/options`, { signal }) : {};

  function renderJob() {
    const target = options.target ? ` of ${formatParam(options.target)}` : "";
    const retry =
      !isActive(job) &&
      hasScope("train") &&
      job.dataset &&
      renderLink("Change settings and retry", url`#/train/${job.id}`, job.version ? "" : "primary");
    const description = `${formatAlgorithm(job.algorithm)} ${job.task}${target} · ${formatTimestamp(job.created_at)}`;
    const changes = job.changes ?? [];
    const modelLink = job.version && renderLink("Open the model", url`#/models/${job.model}@${job.version}`, "primary");
    setContent(
      header,
      renderPageHeader(
        [`${isImport(job) ? "Importing" : "Training"} ${job.model} `, renderStateBadge(job)],
        description,
        isActive(job) && hasScope("train") && cancel,
        retry,
        modelLink,
      ),
    );
    setContent(
      results,
      changes.length > 0 &&
        renderCard("Changes", "How this job's version differs from the one that was live.", renderChanges(changes)),
      job.metrics && renderScoreTiles(job),
      renderWarnings(job.warnings),
      job.version && job.params?.trace === true && hasScope("train") && renderTraceCard(signal, job),
    );
  }
  renderJob();
  setContent(status, renderStatus(job));

  const pollError = startPolling(signal, 0, async () => {
    const previous = job;
    if (isActive(job)) job = await requestJSON(path, { signal });
    if (job.state !== previous.state || job.warnings.length !== previous.warnings.length) renderJob();
    setContent(status, renderStatus(job));
    await curve.update(job);
    return isActive(job) && 400;
  });
  return renderStack(
    header,
    pollError,
    status,
    results,
    !isImport(job) && curve.element,
    hasOptions && renderOptionsCard(options),
  );
}

/** @param {Api<"Job">} job */
function renderStatus(job) {
  if (isActive(job)) {
    const phase = job.state === "queued" ? "Waiting for a worker" : `Phase: ${job.progress.phase}`;
    const progressText = renderHint(`${formatCount(job.epochs, "epoch")} · ${formatPercent(job.progress.fraction)}`);
    return h(
      "section",
      { class: "card" },
      h("div", { class: "row space-between" }, h("h2", {}, phase), progressText),
      renderProgressBar(job),
    );
  }
  if (job.state === "cancelled") return renderNotice("neutral", "The job was cancelled, and added no version.");
  if (job.state === "failed") return renderNotice("danger", h("strong", {}, "Training failed: "), job.error);
  const stopDescription = isImport(job)
    ? ""
    : `Training took ${formatDuration(job.timings.fit_seconds)} and ${formatCount(job.epochs, "epoch")}, and the final fit ${stopDescriptions[job.stop_reason ?? "converged"]}.`;
  if (job.promoted)
    return renderNotice("success", h("strong", {}, `Version ${job.version} went live. `), stopDescription);
  return renderNotice(
    "warning",
    h("strong", {}, `Version ${job.version} did not go live: `),
    `${job.not_promoted_reason}. ${stopDescription}`,
  );
}
