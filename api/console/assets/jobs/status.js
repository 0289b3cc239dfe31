// Job state display, and polling.

import { ApiError } from "../api.js";
import { setContent, h } from "../ui/dom.js";
import { renderBadge, getErrorMessage, renderNotice } from "../ui/widgets.js";

/** @type {Record<Api<"JobState">, import("../ui/widgets.js").Tone>} */
export const stateTones = {
  queued: "neutral",
  running: "accent",
  succeeded: "success",
  failed: "danger",
  cancelled: "neutral",
};

/** @param {Api<"Job">} job */
export const isActive = ({ state }) => state === "queued" || state === "running";

/** @param {Api<"Job">} job */
export const renderStateBadge = ({ state }) => renderBadge(state, stateTones[state]);

/** @param {Api<"Job">} job */
export const renderProgressBar = ({ progress }) =>
  h("progress", { value: progress.fraction, "aria-label": "Progress" });

/**
 * Calls `update` repeatedly, with the delay in milliseconds that it returns, until it returns false or `signal`
 * aborts. Transient errors are retried. Returns the element that displays errors.
 * @param {AbortSignal} signal @param {number | false} initialDelay @param {() => Promise<number | false>} update
 */
export function startPolling(signal, initialDelay, update) {
  const pollError = h("div");
  /** @param {number | false} delay */
  const schedule = (delay) => delay !== false && setTimeout(run, delay);
  async function run() {
    if (signal.aborted) return;
    try {
      schedule(await update());
      setContent(pollError);
    } catch (error) {
      const isTransient = error instanceof ApiError && (error.status === 0 || error.status >= 429);
      setContent(pollError, renderNotice("danger", getErrorMessage(error), isTransient && " Trying again…"));
      schedule(isTransient && 2000);
    }
  }
  schedule(initialDelay);
  return pollError;
}
