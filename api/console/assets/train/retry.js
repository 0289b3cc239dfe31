// The Train form for a job's stored table, with that job's options.

import { requestJSON, url } from "../api.js";
import { encodeList } from "../ui/options.js";
import { renderLink, renderPageHeader, renderStack } from "../ui/widgets.js";
import { renderTrainForm } from "./form.js";

/** Encodes a JSON option value as in a query. @param {unknown} value */
function encodeOption(value) {
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return encodeList(value);
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {AbortSignal} signal @param {string} jobID */
export async function renderRetryPage(signal, jobID) {
  /** @type {[Api<"Job">, Api<"TrainOptions">, Api<"AlgorithmList">]} */
  const [job, { params = {}, ...options }, { algorithms }] = await Promise.all([
    requestJSON(url`jobs/${jobID}`, { signal }),
    requestJSON(url`jobs/${jobID}/options`, { signal }),
    requestJSON("algorithms", { signal }),
  ]);
  const entries = [
    ...Object.entries({ model: job.model, task: job.task, algorithm: job.algorithm, ...options }),
    ...Object.entries(params).map(([name, value]) => [`params.${name}`, value]),
  ];
  const values = Object.fromEntries(entries.map(([name, value]) => [name, encodeOption(value)]));
  return renderStack(
    renderPageHeader(
      `Train ${job.model} again`,
      "With the job's table and settings.",
      renderLink("Choose another table", "#/train"),
    ),
    renderTrainForm({ title: "The job's table", dataset: job.dataset }, values, algorithms),
  );
}
