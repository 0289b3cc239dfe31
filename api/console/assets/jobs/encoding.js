// How a table's inputs and labels map to the numbers of its trace.

import { h } from "../ui/dom.js";
import { createDecimalFormatter } from "../ui/format.js";
import { createPagedView, renderFacts } from "../ui/table.js";
import { renderStack } from "../ui/widgets.js";

const formatPrecise = createDecimalFormatter(7);

/** Formats (name − center) / scale, without the identity operations. @param {Api<"TraceInput">} column */
function formatEncoding({ name, center, scale }) {
  const centered = center === 0 ? name : `${name} ${center > 0 ? "−" : "+"} ${formatPrecise(Math.abs(center))}`;
  if (scale === 1) return centered;
  return `${center === 0 ? name : `(${centered})`} / ${formatPrecise(scale)}`;
}

/** Returns the name and the definition of each class target. Numeric targets are not encoded. @param {Api<"Trace">} trace */
function listTargets({ classes = [] }) {
  if (classes.length === 2) return [["target", `+1 for “${classes[1]}”, −1 for “${classes[0]}”`]];
  return classes.map((label, i) => [`target${i + 1}`, `+1 for “${label}”, otherwise −1`]);
}

/** @param {Api<"Trace">} trace */
export function renderEncoding(trace) {
  if (!trace.inputs) return null;
  const inputs = trace.inputs.map((column, i) => [`x${i + 1}`, formatEncoding(column)]);
  return renderStack(
    h("h3", {}, "Encoding"),
    createPagedView([...listTargets(trace), ...inputs], 8, renderFacts).element,
  );
}
