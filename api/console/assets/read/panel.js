// The options for reading a file, shared by training and prediction.

import { h } from "../ui/dom.js";
import { booleanChoices, buildQuery, createFieldGroup, decodeList, encodeList, withUnset } from "../ui/options.js";
import { getErrorMessage, renderAsync, renderButton, renderDetails, renderError, renderRow } from "../ui/widgets.js";
import { renderFilePreview } from "./preview.js";
import { findSuggestions } from "./suggestions.js";

/** @import { FieldSpec, OptionValues } from "../ui/options.js" */

/** @type {FieldSpec[]} */
export const readFieldSpecs = [
  { name: "header", label: "Header row", choices: withUnset(booleanChoices) },
  { name: "separator", label: "Separator", choices: withUnset(["comma", "semicolon", "tab", "pipe", "space"]) },
  { name: "decimal", label: "Decimal mark", choices: withUnset(["point", "comma"]) },
  {
    name: "date_order",
    label: "Date order",
    choices: withUnset([
      ["dmy", "day, month, year"],
      ["mdy", "month, day, year"],
      ["ymd", "year, month, day"],
    ]),
  },
  { name: "columns", label: "Column names", placeholder: "Such as a,b,c" },
  { name: "encoding", label: "Encoding" },
  { name: "sheet", label: "Sheet" },
  { name: "keep_case", label: "Keep letter case", choices: withUnset(booleanChoices) },
  { name: "missing", label: "Also means missing", placeholder: "Such as -9.99", isList: true },
  { name: "categorical", label: "Read as categories", placeholder: "Column names", isList: true },
];

/** Limits the buttons for a table with hundreds of unreadable columns. */
const maxSuggestionCount = 12;

/** @param {File} file @param {OptionValues} values @param {() => unknown} onChange */
export function createReadPanel(file, values, onChange) {
  const fields = createFieldGroup(values, "fields");
  fields.update(readFieldSpecs);
  fields.element.addEventListener("change", onChange);
  const element = renderDetails("Read the file differently", fields.element);

  /** @param {import("./suggestions.js").Suggestion} suggestion */
  function renderSuggestion({ spec: { name, label, isList }, value }) {
    if (value === undefined)
      return renderButton(`Set ${label.toLowerCase()}…`, () => {
        element.open = true;
        /** @type {HTMLElement} */ (element.querySelector(`[name=${name}]`)).focus();
      });
    const current = values.get(name);
    if (isList ? decodeList(current).includes(value) : current === value) return null;
    return renderButton(`Try ${name}=${value}`, () => {
      values.set(name, isList ? encodeList([...decodeList(values.get(name)), value]) : value);
      fields.update(readFieldSpecs);
      onChange();
    });
  }

  /** Returns a button for each read option that the messages name. @param {string[]} messages */
  function renderSuggestions(messages) {
    const buttons = findSuggestions(messages, readFieldSpecs).map(renderSuggestion).filter(Boolean);
    return buttons.length > 0 && h("div", { class: "suggestions" }, renderRow(buttons.slice(0, maxSuggestionCount)));
  }

  return {
    element,
    renderSuggestions,
    buildQuery: () => buildQuery(readFieldSpecs, values),
    /** Returns the error, the options that it names, and the file's first lines. @param {unknown} error */
    renderFailure: (error) => [
      renderError(error),
      renderSuggestions([getErrorMessage(error)]),
      renderAsync(renderFilePreview(file)),
    ],
  };
}
