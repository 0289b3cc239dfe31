// Shared UI components.

import { setContent, h } from "./dom.js";
import { formatCount } from "./format.js";

/** @import { Content } from "./dom.js" */

/** @param {Content} title @param {Content} subtitle @param {Content[]} actions */
export const renderPageHeader = (title, subtitle, ...actions) =>
  h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)),
    renderRow(...actions),
  );

/** @param {string} title @param {Content} subtitle @param {Content[]} content */
export const renderCard = (title, subtitle, ...content) =>
  h("section", { class: "card" }, h("header", {}, h("h2", {}, title), subtitle && renderHint(subtitle)), ...content);

/** @param {Content[]} content */
export const renderStack = (...content) => h("div", { class: "stack" }, ...content);

/** @param {Content[]} content */
export const renderRow = (...content) => h("div", { class: "row" }, ...content);

/** @param {Content[]} content */
export const renderHint = (...content) => h("p", { class: "hint" }, ...content);

/** @param {string} label @param {() => unknown} onclick @param {"primary" | "subtle"} [style] */
export const renderButton = (label, onclick, style) => h("button", { type: "button", class: style, onclick }, label);

/** A link that looks like a button. @param {string} label @param {string} href @param {"primary" | ""} [style] */
export const renderLink = (label, href, style = "") => h("a", { href, class: `button ${style}` }, label);

/** @typedef {"neutral" | "accent" | "success" | "warning" | "danger"} Tone */

/** @param {string} text @param {Tone} [tone] */
export const renderBadge = (text, tone = "neutral") => h("span", { class: `badge ${tone}` }, text);

/** @param {Tone} tone @param {Content[]} content */
export const renderNotice = (tone, ...content) =>
  h("div", { class: `notice ${tone}`, role: tone === "danger" && "alert" }, ...content);

/** @param {string} summary @param {Content[]} content */
export const renderDetails = (summary, ...content) =>
  h("details", {}, h("summary", {}, summary), renderStack(...content));

/** Shows the first warnings, and collapses the rest. @param {string[]} [texts] @param {number} [visibleCount] */
export function renderWarnings(texts = [], visibleCount = 4) {
  const renderList = (/** @type {string[]} */ items) =>
    h(
      "ul",
      {},
      items.map((text) => h("li", {}, text)),
    );
  const overflow =
    texts.length > visibleCount &&
    renderDetails(formatCount(texts.length - visibleCount, "more warning"), renderList(texts.slice(visibleCount)));
  return texts.length > 0 && renderNotice("warning", renderList(texts.slice(0, visibleCount)), overflow);
}

/** @param {unknown} error */
export const getErrorMessage = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const renderError = (error) => renderNotice("danger", getErrorMessage(error));

/** A page that has no content, with the reason. @param {string} title @param {string} text @param {Content} [action] */
export const renderEmptyState = (title, text, action) =>
  h("section", { class: "empty-state" }, h("h1", {}, title), h("p", { class: "muted" }, text), action);

/** @param {"title" | "page" | "part"} size */
export const renderSkeleton = (size) =>
  h("div", { class: `skeleton ${size}`, role: "status", "aria-label": "Loading" });

/** Shows a skeleton until `content` resolves, and then the content or its error. @param {Promise<Content>} content */
export function renderAsync(content) {
  const container = renderStack(renderSkeleton("part"));
  void content.catch(renderError).then((loaded) => setContent(container, loaded));
  return container;
}

/** Opens a modal dialog, which closes on navigation. @param {string} title @param {Content[]} content */
export function openDialog(title, ...content) {
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { class: "card", "aria-label": title, onclose: () => element.remove() });
  element.append(renderStack(h("h2", {}, title), ...content));
  document.body.append(element);
  element.showModal();
  addEventListener("hashchange", () => element.close(), { once: true });
  return element;
}

/** A button for a request. It shows that it is busy, and reports a failure. @param {string} label @param {() => Promise<unknown>} action */
export function renderActionButton(label, action) {
  const control = renderButton(label, async () => {
    if (control.ariaBusy === "true") return;
    control.ariaBusy = "true";
    await action().catch((error) => {
      const dialog = openDialog(
        "The request failed",
        h("p", {}, getErrorMessage(error)),
        renderButton("Close", () => dialog.close()),
      );
    });
    control.ariaBusy = "false";
  });
  return control;
}
