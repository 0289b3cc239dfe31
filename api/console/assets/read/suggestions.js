// The options that an API error or warning proposes.

import { decodeList } from "../ui/options.js";

/** @import { FieldSpec } from "../ui/options.js" */

/** @typedef {{spec: FieldSpec, value?: string}} Suggestion Without a value, the user must type one. */

/** Returns the strings that `message` quotes. @param {string} message */
const findQuotedStrings = (message) =>
  [...message.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, text]) => text.replace(/\\(["\\])/g, "$1"));

/**
 * Returns the values that `message` gives as name=value. One with commas is a JSON list, and one with spaces is
 * recognized because the message also quotes it. A placeholder in angle brackets gives undefined.
 * @param {string} message @param {string} name
 */
function findAssignedValues(message, name) {
  const quoted = findQuotedStrings(message).sort((a, b) => b.length - a.length);
  return message
    .split(new RegExp(`(?<![\\w"])${name}=`))
    .slice(1)
    .map((rest) => {
      if (rest.startsWith("<the ")) return undefined;
      const list = rest.match(/^\["(?:[^"\\]|\\.)*"\]/)?.[0];
      if (list) return decodeList(list)[0];
      return quoted.find((text) => text && rest.startsWith(text)) ?? rest.match(/^.[^\s,;]*/)?.[0] ?? "";
    });
}

/** @param {string} message @param {FieldSpec} spec @returns {(string | undefined)[]} */
function findValues(message, { name, choices }) {
  const assigned = findAssignedValues(message, name);
  if (assigned.length === 0 && !new RegExp(`\\b(option|pass|set) (\\w+ or )?${name}\\b`).test(message)) return [];
  if (name === "columns") return [undefined]; // The names in the message are placeholders.
  const listed = name === "sheet" ? findQuotedStrings(message).slice(1) : choices?.slice(1).map(([value]) => value);
  const values = assigned.length > 0 ? assigned : (listed ?? []);
  return values.length > 0 ? values : [undefined];
}

/** @param {string[]} messages @param {FieldSpec[]} specs @returns {Suggestion[]} */
export const findSuggestions = (messages, specs) =>
  specs.flatMap((spec) =>
    [...new Set(messages.flatMap((message) => findValues(message, spec)))].map((value) => ({ spec, value })),
  );
