// The confirmation dialog for a request that changes or deletes something.

import { renderActionForm } from "./forms.js";
import { openDialog, renderButton } from "./widgets.js";

/**
 * A request cannot be revoked once it is sent, so the dialog cannot be dismissed while `action` runs.
 * @param {string} title @param {import("./dom.js").Content} content
 * @param {string} submitLabel @param {() => Promise<unknown>} action
 */
export function openConfirmDialog(title, content, submitLabel, action) {
  const cancel = renderButton("Cancel", () => dialog.close());
  /** @param {boolean} isPending */
  function setPending(isPending) {
    cancel.disabled = isPending;
    dialog.setAttribute("closedby", isPending ? "none" : "closerequest");
  }
  async function submit() {
    setPending(true);
    await action().finally(() => setPending(false));
    dialog.close();
  }
  const dialog = openDialog(title, renderActionForm(submitLabel, content, submit, cancel));
  dialog.addEventListener("cancel", (event) => cancel.disabled && event.preventDefault());
  cancel.focus();
}
