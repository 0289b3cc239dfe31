// Predictions for a file, downloaded as a CSV that has the input's columns and the predictions.

import { request } from "../api.js";
import { createReadPanel } from "../read/panel.js";
import { h, setContent } from "../ui/dom.js";
import { saveBlob } from "../ui/download.js";
import { renderFileInput } from "../ui/forms.js";
import { Loader } from "../ui/loader.js";
import { renderNotice, renderStack, renderWarnings } from "../ui/widgets.js";
import { formatRef } from "./ref.js";

/** @param {Api<"Model">} model */
export function createBatchPredictor(model) {
  const output = renderStack();
  /** @type {{reset: () => void} | undefined} */
  let currentLoader;

  /** @param {File} file */
  function predictFile(file) {
    const name = `${file.name.replace(/\.\w+$/, "")}-predictions.csv`;
    const readPanel = createReadPanel(file, new Map(), () => loader.load());
    /** @type {Loader<{csv: Blob, warnings: string[]}>} */
    const loader = new Loader(renderStack(), {
      async fetch(signal) {
        const query = new URLSearchParams({ model: formatRef(model), drift: "false", keep: "*", on_error: "null" });
        const path = `predict?${query}&${readPanel.buildQuery()}`;
        const response = await request(path, { body: file, accept: "text/csv", signal });
        return { csv: await response.blob(), warnings: JSON.parse(response.headers.get("Radialine-Warnings") ?? "[]") };
      },
      render({ csv, warnings }) {
        saveBlob(name, csv);
        return [
          renderNotice("success", `${name} has the file's columns beside each prediction.`),
          renderWarnings(warnings),
          readPanel.renderSuggestions(warnings),
        ];
      },
      renderFailure: readPanel.renderFailure,
    });
    currentLoader?.reset();
    currentLoader = loader;
    setContent(output, loader.container, readPanel.element);
    void loader.load();
  }
  return { button: h("label", { class: "button" }, renderFileInput(predictFile), "Predict a file"), output };
}
