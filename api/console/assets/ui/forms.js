// Labeled controls, and forms that display API errors.

import { setContent, h } from "./dom.js";
import { renderError, renderRow } from "./widgets.js";

/** @import { Attributes, Content } from "./dom.js" */

/** @param {string} label @param {HTMLElement} control @param {string} [help] */
export const renderField = (label, control, help) =>
  h(
    "label",
    { class: "field" },
    h("span", { class: "truncate", title: label }, label),
    control,
    help && h("small", {}, help),
  );

/** @param {Attributes} attributes @param {(string | [value: string, label: string])[]} choices */
export function renderSelect(attributes, choices) {
  const pairs = choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));
  return h(
    "select",
    attributes,
    pairs.map(([value, label]) => h("option", { value }, label)),
  );
}

/** Returns a visually hidden file input, to be wrapped in a label. @param {(file: File) => void} onSelect */
export function renderFileInput(onSelect) {
  const input = h("input", { type: "file", class: "visually-hidden" });
  input.addEventListener("change", () => {
    if (input.files?.length) onSelect(input.files[0]);
    input.value = ""; // Otherwise selecting the same file again would fire no change event.
  });
  return input;
}

/**
 * Returns a form that runs `action` on submit, ignores submits while it runs, and shows its error above the button.
 * @param {string} submitLabel @param {Content} content @param {() => Promise<unknown>} action @param {Content} [secondaryActions]
 */
export function renderActionForm(submitLabel, content, action, secondaryActions) {
  const errorContainer = h("div");
  const submit = h("button", { type: "submit", class: "primary" }, submitLabel);
  const form = h(
    "form",
    { class: "stack", oninput: () => setContent(errorContainer) },
    content,
    errorContainer,
    renderRow(submit, secondaryActions),
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submit.ariaBusy === "true") return;
    submit.ariaBusy = "true";
    setContent(errorContainer);
    await action().catch((error) => setContent(errorContainer, renderError(error)));
    submit.ariaBusy = "false";
  });
  return form;
}
