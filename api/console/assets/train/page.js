// The page on which a table is chosen.

import { requestJSON, request } from "../api.js";
import { setContent, h } from "../ui/dom.js";
import { renderFileInput } from "../ui/forms.js";
import { renderActionButton, renderButton, renderHint, renderPageHeader, renderStack } from "../ui/widgets.js";
import { renderTrainForm } from "./form.js";
import { examples } from "./examples.js";

/** @typedef {(file: File, options?: Record<string, string>) => void} OpenFile */

/** Cached across navigations, so that the selected file and its settings persist. @type {HTMLElement | undefined} */
let page;

export async function renderTrainPage() {
  page ??= createPage(/** @type {Api<"AlgorithmList">} */ (await requestJSON("algorithms")).algorithms);
  return page;
}

/** @param {Api<"Algorithm">[]} algorithms */
function createPage(algorithms) {
  const element = h("div", { class: "stack" });
  const showFilePicker = () =>
    setContent(
      element,
      renderPageHeader("Train a model", "Start with a table that has a column you want to predict."),
      renderDropZone(openFile),
      renderExamples(openFile),
    );
  /** @type {OpenFile} */
  function openFile(file, options = {}) {
    setContent(
      element,
      renderPageHeader(
        "Train a model",
        "Check the columns, pick the target, and go.",
        renderButton("Choose another table", showFilePicker),
      ),
      renderTrainForm({ title: file.name, file }, { model: deriveModelName(file.name), ...options }, algorithms),
    );
  }
  acceptDrops(element, openFile);
  showFilePicker();
  return element;
}

/** @param {string} fileName */
const deriveModelName = (fileName) =>
  fileName
    .replace(/\..*/, "")
    .replace(/[^\w-]+/g, "-")
    .replace(/^[-_]+|-+$/g, "") || "model";

/** A file may be dropped anywhere in the window while the page shows. @param {HTMLElement} element @param {OpenFile} openFile */
function acceptDrops(element, openFile) {
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, (event) => {
      if (!element.isConnected || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      element.classList.toggle("dragged-over", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length > 0) openFile(event.dataTransfer.files[0]);
    });
  }
}

/** @param {OpenFile} openFile */
function renderDropZone(openFile) {
  return h(
    "label",
    { class: "drop" },
    renderFileInput(openFile),
    h("strong", {}, "Drop a table here"),
    renderHint("CSV, TSV, JSON, Excel or Parquet"),
    h("span", { class: "button primary" }, "Choose a file"),
  );
}

/** @param {OpenFile} openFile */
function renderExamples(openFile) {
  const tiles = examples.map(({ file, title, kind, description, options }) => {
    const tile = renderActionButton("", async () =>
      openFile(new File([await (await request(`assets/examples/${file}`)).blob()], file), options),
    );
    tile.className = "card example";
    setContent(tile, h("small", {}, kind), h("strong", {}, title), h("span", { class: "hint" }, description));
    return tile;
  });
  return renderStack(h("h2", { class: "section" }, "Or try an example"), h("div", { class: "tiles" }, tiles));
}
