// The list of models.

import { requestJSON, hasScope, url } from "../api.js";
import { h } from "../ui/dom.js";
import { formatAlgorithm, formatCount, formatTimestamp, formatLabel } from "../ui/format.js";
import { renderTruncated, createPagedView, renderTable } from "../ui/table.js";
import { renderBadge, renderEmptyState, renderLink, renderPageHeader, renderRow, renderStack } from "../ui/widgets.js";
import { renderImportButton } from "./import.js";
import { renderPrimaryScore } from "./scores.js";

/** @type {import("../ui/table.js").Column<Api<"ModelSummary">>[]} */
const columns = [
  { title: "Model", cell: ({ name }) => h("a", { href: url`#/models/${name}`, class: "name" }, renderTruncated(name)) },
  {
    title: "Version",
    cell: ({ version, aliases }) => [
      `${version} `,
      aliases.live ? renderBadge("live", "success") : renderBadge("not live"),
    ],
  },
  { title: "Score", cell: ({ metrics }) => renderPrimaryScore(metrics), class: "grow" },
  { title: "Task", cell: ({ task }) => formatLabel(task), class: "wide-only muted" },
  { title: "Algorithm", cell: ({ algorithm }) => formatAlgorithm(algorithm), class: "wide-only muted" },
  { title: "Trained", cell: (model) => formatTimestamp(model.created_at), class: "wide-only number muted" },
];

/** @param {AbortSignal} signal */
export async function renderModelsPage(signal) {
  const models = /** @type {Api<"ModelSummary">[]} */ ([]);
  for (let query = "limit=1000"; query;) {
    /** @type {Api<"ModelList">} */
    const page = await requestJSON(`models?${query}`, { signal });
    models.push(...page.models);
    query = page.next_cursor ? url`limit=1000&cursor=${page.next_cursor}` : "";
  }
  const actions = renderRow(
    hasScope("admin") && renderImportButton(signal),
    hasScope("train") && renderLink("Train a model", "#/train", "primary"),
  );
  if (models.length === 0)
    return renderEmptyState("No models yet", "Train one from a table of your own, or from an example.", actions);
  const { element } = createPagedView(models, 20, (page) => renderTable("Models", columns, page), {
    getText: ({ name }) => name,
    stateKey: "models",
  });
  return renderStack(
    renderPageHeader("Models", `${formatCount(models.length, "model")}, by name.`, actions),
    h("section", { class: "card" }, element),
  );
}
