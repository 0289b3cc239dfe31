// Differences between the live version and a candidate.

import { h } from "../ui/dom.js";
import { formatLabel, formatParam } from "../ui/format.js";
import { createPagedView, renderTable, renderTruncated } from "../ui/table.js";
import { renderBadge } from "../ui/widgets.js";

/** @typedef {Partial<Omit<Api<"Change">, "kind">> & {kind: string}} Change */

/** @type {import("../ui/table.js").Column<Change>[]} */
const columns = [
  {
    title: "Change",
    cell: ({ kind, blocked, reason }) => [
      `${formatLabel(kind)} `,
      blocked && renderBadge("blocking", "danger"),
      reason && h("small", { class: "definition" }, reason),
    ],
    class: "wrap",
  },
  { title: "Column", cell: ({ column }) => renderTruncated(column || "–") },
  { title: "Live", cell: ({ live }) => formatParam(live), class: "wrap" },
  { title: "Candidate", cell: ({ candidate }) => formatParam(candidate), class: "wrap" },
];

/** Lists the changes, with those that block promotion first. @param {Change[]} changes */
export function renderChanges(changes) {
  const sorted = changes.toSorted((a, b) => Number(b.blocked ?? false) - Number(a.blocked ?? false));
  return createPagedView(sorted, 8, (page) => renderTable("Changes", columns, page)).element;
}

/** The parts of a model's signature other than its features. @type {Record<string, (model: Api<"Model">) => unknown>} */
const signatureParts = {
  task: ({ task }) => task,
  target: ({ target }) => target,
  classes: ({ classes }) => classes,
  time_column: ({ forecast }) => forecast?.time,
  series_column: ({ forecast }) => forecast?.series,
  frequency: ({ forecast }) => forecast?.frequency,
};

/** Returns what changes for callers if `candidate` replaces `live`. @param {Api<"Model">} live @param {Api<"Model">} candidate */
export function compareSignatures(live, candidate) {
  /** @type {Change[]} */
  const changes = Object.entries(signatureParts).map(([kind, get]) => ({
    kind,
    live: get(live),
    candidate: get(candidate),
  }));
  const [liveTypes, candidateTypes] = [live, candidate].map(
    ({ features }) => new Map(features.map(({ name, type }) => [name, type])),
  );
  for (const column of new Set([...liveTypes.keys(), ...candidateTypes.keys()])) {
    const types = { live: liveTypes.get(column), candidate: candidateTypes.get(column) };
    const kind = !types.live ? "new_required_column" : !types.candidate ? "unused_column" : "column_type";
    changes.push({ kind, column, ...types });
  }
  // The order matters to callers that send rows as arrays.
  changes.push({
    kind: "column_order",
    live: [...liveTypes.keys()].filter((name) => candidateTypes.has(name)),
    candidate: [...candidateTypes.keys()].filter((name) => liveTypes.has(name)),
  });
  return changes.filter((change) => JSON.stringify(change.live) !== JSON.stringify(change.candidate));
}
