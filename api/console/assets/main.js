// The page shell and the hash router.

import { isKeyRequired, loadAccess, hasScope, setKey, isSignedIn } from "./api.js";
import { renderJobsPage } from "./jobs/list.js";
import { renderJobPage } from "./jobs/page.js";
import { renderModelsPage } from "./models/list.js";
import { renderModelPage } from "./models/page.js";
import { renderSignInPage } from "./signin.js";
import { renderTrainPage } from "./train/page.js";
import { renderRetryPage } from "./train/retry.js";
import { setContent, h } from "./ui/dom.js";
import { renderEmptyState, renderButton, renderLink, getErrorMessage, renderSkeleton } from "./ui/widgets.js";

/**
 * A page's signal aborts when the user leaves it.
 * @typedef {object} Section
 * @property {string} path
 * @property {string} title
 * @property {Api<"Access">["scopes"]} scopes The key needs one of these.
 * @property {(signal: AbortSignal) => Promise<Node>} page
 * @property {(signal: AbortSignal, id: string) => Promise<Node>} [itemPage]
 */

/** @type {Section[]} */
const sections = [
  { path: "train", title: "Train", scopes: ["train"], page: renderTrainPage, itemPage: renderRetryPage },
  { path: "jobs", title: "Jobs", scopes: ["train", "monitor"], page: renderJobsPage, itemPage: renderJobPage },
  {
    path: "models",
    title: "Models",
    scopes: ["train", "monitor", "predict"],
    page: renderModelsPage,
    itemPage: renderModelPage,
  },
];

const nav = h("nav", { "aria-label": "Sections" });
const main = h("main", { tabindex: -1 });
let navigation = new AbortController();

const listAllowedSections = () => sections.filter((section) => hasScope(...section.scopes));

function signOut() {
  setKey("");
  location.reload(); // Discards the data that was loaded with the key.
}

/** @param {Section} [current] */
function updateNav(current) {
  const tabs = listAllowedSections().map((section) =>
    h("a", { href: `#/${section.path}`, "aria-current": section === current && "page" }, section.title),
  );
  const signOutButton = isKeyRequired() && isSignedIn() && renderButton("Sign out", signOut, "subtle");
  setContent(nav, tabs, h("a", { href: "docs", class: "reference" }, "API"), signOutButton);
}

/** @param {AbortSignal} signal */
async function renderCurrentPage(signal) {
  if (!isSignedIn()) await loadAccess();
  const [, path, id] = location.hash.split("/").map(decodeURIComponent);
  const section = path ? sections.find((item) => item.path === path) : listAllowedSections()[0];
  updateNav(section);
  if (!isSignedIn()) return renderSignInPage(navigate);
  if (!section)
    return renderEmptyState(
      "There is no such page",
      "The address may be mistyped.",
      renderLink("Go to the start", "#/"),
    );
  if (!hasScope(...section.scopes))
    return renderEmptyState("This key cannot open the page", `It needs the scope ${section.scopes.join(" or ")}.`);
  return id && section.itemPage ? section.itemPage(signal, id) : section.page(signal);
}

async function navigate() {
  navigation.abort();
  navigation = new AbortController();
  const { signal } = navigation;
  scrollTo(0, 0);
  main.replaceChildren(h("div", { class: "stack" }, renderSkeleton("title"), renderSkeleton("page")));
  const page = await renderCurrentPage(signal).catch((error) =>
    renderEmptyState(
      "This page could not be loaded",
      getErrorMessage(error),
      renderButton("Try again", () => location.reload()),
    ),
  );
  if (signal.aborted) return;
  main.replaceChildren(page);
  document.title = `${main.querySelector("h1")?.textContent} · Radialine`;
  const keyField = !isSignedIn() && main.querySelector("input");
  (keyField || main).focus({ preventScroll: true });
}

const brand = h(
  "a",
  { href: "#/", class: "brand", "aria-label": "Radialine" },
  h("img", { src: "assets/icon.svg", alt: "" }),
  h("span", {}, "Radialine"),
);
document.body.append(h("header", { class: "top" }, h("div", {}, brand, nav)), main);
addEventListener("hashchange", navigate);
void navigate();
