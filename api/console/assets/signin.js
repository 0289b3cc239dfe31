// The page that asks for an API key.

import { loadAccess, setKey, isSignedIn } from "./api.js";
import { h } from "./ui/dom.js";
import { renderActionForm, renderField } from "./ui/forms.js";

/** @param {() => void} onSignedIn */
export function renderSignInPage(onSignedIn) {
  const key = h("input", { type: "password", name: "key", required: true, autocomplete: "off" });
  const form = renderActionForm(
    "Sign in",
    [renderField("API key", key, "It is kept in this tab until you close it.")],
    async () => {
      setKey(key.value.trim());
      await loadAccess();
      if (!isSignedIn()) throw new Error("That is not one of this server's keys.");
      onSignedIn();
    },
  );
  return h(
    "section",
    { class: "card narrow" },
    h("h1", {}, "Sign in"),
    h("p", { class: "muted" }, "This server needs an API key."),
    form,
  );
}
