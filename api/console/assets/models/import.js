// Adds an exported file as a version.

import { requestJSON, url } from "../api.js";
import { promoteSpec } from "../train/fields.js";
import { openConfirmDialog } from "../ui/confirm.js";
import { h } from "../ui/dom.js";
import { renderFileInput } from "../ui/forms.js";
import { navigateTo } from "../ui/navigation.js";
import { buildQuery, createFieldGroup } from "../ui/options.js";

/** @param {AbortSignal} signal */
export function renderImportButton(signal) {
  /** @param {File} file */
  function confirmImport(file) {
    // The console names an export NAME-VERSION.EXTENSION.
    const values = new Map([["model", file.name.replace(/(-\d+)?\.\w+$/, "")]]);
    const fields = createFieldGroup(values, "stack");
    fields.update([
      {
        name: "model",
        label: "Model name",
        placeholder: "",
        required: true,
        help: "A name that is in use gets a new version.",
      },
      promoteSpec,
    ]);
    openConfirmDialog(`Import ${file.name}`, fields.element, "Import", async () => {
      const path = url`models/${values.get("model") ?? ""}/import`;
      /** @type {Api<"Job">} */
      const job = await requestJSON(`${path}?${buildQuery([promoteSpec], values)}`, { body: file });
      if (!signal.aborted) navigateTo(url`#/jobs/${job.id}`);
    });
  }
  return h("label", { class: "button" }, renderFileInput(confirmImport), "Import a model");
}
