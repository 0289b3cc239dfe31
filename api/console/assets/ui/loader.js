// Asynchronous content. Every view that reloads goes through a Loader, so a stale response is never displayed.

import { setContent } from "./dom.js";
import { renderError } from "./widgets.js";

/** @import { Content } from "./dom.js" */

/** Resolves once no control is pressed. Moving or replacing one between pointerdown and pointerup loses the click. */
async function waitForControlRelease() {
  while (document.querySelector(":is(a, button, summary, [type=checkbox]):active"))
    await new Promise(requestAnimationFrame);
}

/**
 * Displays the result of the latest request in a container.
 * @template T
 */
export class Loader {
  #controller = new AbortController();
  #renderedJSON = "";

  /**
   * @param {HTMLElement} container
   * @param {object} callbacks
   * @param {(signal: AbortSignal) => Promise<T>} callbacks.fetch Must not change the page, as it may be superseded.
   * @param {(result: T) => Content} callbacks.render Is called only for the latest request.
   * @param {(error: unknown) => Content} [callbacks.renderFailure]
   */
  constructor(container, { fetch, render, renderFailure = renderError }) {
    this.container = container;
    this.callbacks = { fetch, render, renderFailure };
  }

  /** Aborts the pending request and starts another. The current content is dimmed until it is replaced. */
  load() {
    this.container.ariaBusy = "true";
    return this.refresh();
  }

  /** Is like load, for polling: it does not dim the content, and keeps it if the result is unchanged. */
  async refresh() {
    const { fetch, render, renderFailure } = this.callbacks;
    this.#controller.abort();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    const [outcome] = await Promise.allSettled([fetch(signal)]);
    await waitForControlRelease();
    const json = JSON.stringify(outcome);
    if (signal.aborted || (json === this.#renderedJSON && this.container.ariaBusy !== "true")) return;
    this.reset(outcome.status === "fulfilled" ? render(outcome.value) : renderFailure(outcome.reason));
    this.#renderedJSON = json;
  }

  /** Aborts the pending request, and replaces the content. @param {Content} [content] */
  reset(content) {
    this.#controller.abort();
    this.#renderedJSON = "";
    this.container.ariaBusy = "false";
    setContent(this.container, content);
  }
}
