// The same request as a command for a shell.

import { isKeyRequired } from "../api.js";
import { h } from "../ui/dom.js";
import { renderActionButton } from "../ui/widgets.js";

/** @param {string} argument */
const quoteForShell = (argument) => (/^[\w@.-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", `'\\''`)}'`);

/** @param {string} [fileName] Is absent for a stored table. */
export function createCurlCard(fileName) {
  const command = h("pre");
  const copy = renderActionButton("Copy", async () => {
    await navigator.clipboard.writeText(command.textContent);
    copy.textContent = "Copied";
  });
  // The Clipboard API is available only in secure contexts.
  const header = h(
    "header",
    { class: "row space-between" },
    h("h2", {}, "The same with curl"),
    isSecureContext && copy,
  );
  return {
    element: h("section", { class: "card" }, header, command),
    /** @param {URLSearchParams} options */
    show(options) {
      const requestURL = new URL(`train?${options}&wait=30s`, location.href).href.replaceAll("%2C", ",");
      const key = isKeyRequired() ? ['-H "Authorization: Bearer $KEY"'] : [];
      command.textContent = [
        fileName ? `curl --data-binary ${quoteForShell(`@${fileName}`)}` : "curl -X POST",
        ...key,
        quoteForShell(requestURL),
      ].join(" \\\n  ");
      copy.textContent = "Copy";
    },
  };
}
