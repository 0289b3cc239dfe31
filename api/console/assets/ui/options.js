// Form fields for API options. The values live in a Map, not in the controls, so they survive re-rendering.

import { h, setContent } from "./dom.js";
import { renderField, renderSelect } from "./forms.js";

/** @typedef {Map<string, string>} OptionValues The text of each option as the API takes it. "" means unset. */
/** @typedef {[value: string, label: string]} Choice */

/**
 * @typedef {object} FieldSpec
 * @property {string} name The option's name in the API.
 * @property {string} label
 * @property {Choice[]} [choices] Makes the field a select. The first choice is the default.
 * @property {string} [placeholder]
 * @property {string} [help]
 * @property {boolean} [required]
 * @property {boolean} [isList]
 */

/** Returns `choices` after a choice for the unset value. @param {(string | Choice)[]} choices @returns {Choice[]} */
export const withUnset = (choices, unsetLabel = "Automatic") => [
  ["", unsetLabel],
  ...choices.map((choice) => /** @type {Choice} */ (typeof choice === "string" ? [choice, choice] : choice)),
];

/** @type {Choice[]} */
export const booleanChoices = [
  ["true", "Yes"],
  ["false", "No"],
];

/** Encodes a list option with commas, or as JSON if an item has other than word characters. @param {string[]} items */
export const encodeList = (items) =>
  items.every((item) => /^[\w.-]+$/.test(item)) ? items.join() : JSON.stringify(items);

/** @param {string} [text] @returns {string[]} */
export function decodeList(text = "") {
  try {
    if (text.startsWith("[")) return JSON.parse(text).map(String);
  } catch {
    // Text that is not JSON is a comma-separated list.
  }
  return text ? text.split(",") : [];
}

/** Returns the value that a field both displays and sends. @param {FieldSpec} spec @param {OptionValues} values */
export function getFieldValue({ name, choices }, values) {
  const value = values.get(name) ?? "";
  return !choices || choices.some(([choice]) => choice === value) ? value : choices[0][0];
}

/** Returns the options of the fields that are set. @param {FieldSpec[]} specs @param {OptionValues} values */
export const buildQuery = (specs, values) =>
  new URLSearchParams(specs.map((spec) => [spec.name, getFieldValue(spec, values)]).filter(([, value]) => value));

/**
 * Returns a container of fields that write to `values` on every input event. `update` rebuilds the controls only if
 * the specs have changed, so it does not disturb typing.
 * @param {OptionValues} values @param {"fields" | "stack"} layout
 */
export function createFieldGroup(values, layout) {
  const element = h("div", { class: layout });
  let renderedJSON = "";
  let controls = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([]);

  /** @param {FieldSpec} spec */
  function createControl({ name, choices, placeholder = "Automatic", required }) {
    const control = choices
      ? renderSelect({ name }, choices)
      : h("input", { name, placeholder, required, autocomplete: "off", spellcheck: "false" });
    control.addEventListener("input", () => values.set(name, control.value));
    return control;
  }

  /** @param {FieldSpec[]} specs */
  function update(specs) {
    const json = JSON.stringify(specs);
    if (json !== renderedJSON) {
      renderedJSON = json;
      controls = specs.map(createControl);
      setContent(
        element,
        specs.map(({ label, help }, i) => renderField(label, controls[i], help)),
      );
    }
    specs.forEach((spec, i) => (controls[i].value = getFieldValue(spec, values)));
  }
  return { element, update };
}
