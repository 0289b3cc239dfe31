// Promotion, rollback and deletion, each with a confirmation dialog.

import { request, requestJSON, url } from "../api.js";
import { openConfirmDialog } from "../ui/confirm.js";
import { h } from "../ui/dom.js";
import { formatCount } from "../ui/format.js";
import { navigateTo } from "../ui/navigation.js";
import { renderActionButton, renderButton, renderHint, renderNotice } from "../ui/widgets.js";
import { compareSignatures, renderChanges } from "./changes.js";
import { formatRef } from "./ref.js";

/** @param {AbortSignal} signal @param {Api<"Model">} candidate */
export function renderPromoteButton(signal, candidate) {
  const { name, version } = candidate;
  const isRollback = version < candidate.aliases.live;
  const label = isRollback ? "Roll back" : "Promote";
  const title = isRollback ? `Roll back to version ${version}` : `Promote version ${version}`;

  async function promote() {
    await request(url`models/${name}/aliases/live`, { method: "PUT", body: { version } });
    if (!signal.aborted) navigateTo(url`#/models/${name}@${version}`);
  }
  const button = renderActionButton(label, async () => {
    /** The live version may have changed since the page was loaded. @type {Api<"Model">} */
    const current = await requestJSON(url`models/${name}`);
    /** @type {Api<"Job">} */
    const job = await requestJSON(url`jobs/${candidate.job}`);
    const blockingChange = !job.promoted && job.changes?.find(({ blocked }) => blocked);
    const content = [
      h("p", {}, `Every caller of ${name} will get version ${version} at once.`),
      blockingChange &&
        renderNotice("danger", `When it was added, this blocked its promotion: ${blockingChange.reason}.`),
      current.aliases.live ? renderSignatureChanges(current, candidate) : null,
    ];
    if (!signal.aborted) openConfirmDialog(`${title}?`, content.flat(), label, promote);
  });
  button.ariaLabel = title;
  return button;
}

/** @param {Api<"Model">} live @param {Api<"Model">} candidate */
function renderSignatureChanges(live, candidate) {
  const changes = compareSignatures(live, candidate);
  if (changes.length === 0) return [renderHint(`Its target and columns are those of version ${live.version}.`)];
  return [
    renderNotice("warning", `Its signature differs from version ${live.version}'s, so callers may have to change.`),
    renderChanges(changes),
  ];
}

/** @param {AbortSignal} signal @param {{title: string, text: string, ref: string, nextRoute: string}} deletion */
function confirmDeletion(signal, { title, text, ref, nextRoute }) {
  openConfirmDialog(`${title}?`, h("p", {}, `${text} This cannot be undone.`), "Delete", async () => {
    await request(url`models/${ref}`, { method: "DELETE" });
    if (!signal.aborted) navigateTo(nextRoute);
  });
}

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderDeleteVersionButton(signal, model) {
  const title = `Delete version ${model.version}`;
  const ref = formatRef(model);
  const nextRoute = model.versions.length > 1 ? url`#/models/${model.name}` : "#/models";
  const text = `Requests for ${ref} will fail.`;
  const button = renderButton("Delete", () => confirmDeletion(signal, { title, text, ref, nextRoute }));
  button.ariaLabel = title;
  return button;
}

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderDeleteModelButton(signal, { name, versions }) {
  const text = `Its ${formatCount(versions.length, "version")} will be deleted, its jobs cancelled, and requests for it will fail.`;
  return renderButton("Delete model", () =>
    confirmDeletion(signal, { title: `Delete ${name}`, text, ref: name, nextRoute: "#/models" }),
  );
}
