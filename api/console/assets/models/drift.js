// Drift between recent prediction inputs and the training data.

import { requestJSON, url } from "../api.js";
import { formatThreeDecimals, formatInteger, formatCount } from "../ui/format.js";
import { renderTruncated, createPagedView, renderTable } from "../ui/table.js";
import { renderBadge, renderCard, renderHint, renderAsync, renderNotice, renderRow } from "../ui/widgets.js";
import { formatRef } from "./ref.js";

/** The thresholds are documented in openapi.yaml. @param {number} psi */
const renderPSIBadge = (psi) =>
  psi < 0.1
    ? renderBadge("steady", "success")
    : psi <= 0.25
      ? renderBadge("shifting", "warning")
      : renderBadge("moved", "danger");

/** @type {import("../ui/table.js").Column<Api<"FeatureDrift">>[]} */
const columns = [
  { title: "Feature", cell: ({ name }) => renderTruncated(name) },
  { title: "PSI", cell: ({ psi }) => [`${formatThreeDecimals(psi)} `, psi !== null && renderPSIBadge(psi)] },
  { title: "Missing", cell: ({ missing }) => formatInteger(missing), class: "number muted" },
  { title: "Unseen", cell: ({ unseen }) => formatInteger(unseen), class: "number muted" },
  { title: "Out of range", cell: (feature) => formatInteger(feature.out_of_range), class: "number muted" },
];

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderDriftCard(signal, model) {
  async function load() {
    /** @type {Api<"Drift">} */
    const drift = await requestJSON(url`models/${formatRef(model)}/drift`, { signal });
    if (drift.input_psi === null) return renderNotice("neutral", `Nothing to compare yet: ${drift.reason}.`);
    const features = drift.features.toSorted((a, b) => (b.psi ?? 0) - (a.psi ?? 0));
    return [
      renderRow(
        "Inputs",
        renderPSIBadge(drift.input_psi),
        drift.output_psi !== null && ["Predictions", renderPSIBadge(drift.output_psi)],
        renderHint(`over ${formatCount(drift.rows, "recent row")}`),
      ),
      createPagedView(features, 6, (page) => renderTable("Drift", columns, page), { getText: ({ name }) => name })
        .element,
    ];
  }
  return renderCard("Drift", "Recent requests, compared with the training rows.", renderAsync(load()));
}
