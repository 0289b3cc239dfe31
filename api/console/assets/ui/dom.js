// DOM construction. Strings become text nodes, and are never parsed as HTML.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined | (() => void)>} Attributes */

/** @param {Content[]} content */
const toNodes = (content) =>
  content
    .flat(2)
    .filter((leaf) => leaf || leaf === 0)
    .map((leaf) => (leaf instanceof Node ? leaf : String(leaf)));

/**
 * Creates an element (hyperscript). An attribute such as onclick is a listener, and one such as --fraction is a CSS variable.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...toNodes(content));
  return element;
}

/** @param {Element} control */
const getControlKey = (control) =>
  control.getAttribute("href") ?? control.getAttribute("name") ?? control.ariaLabel ?? control.textContent;

/**
 * Replaces an element's children. If a descendant had the focus, it moves to the equivalent new control, or else to
 * `element`, so that the tab order position is preserved.
 * @param {HTMLElement} element @param {Content[]} content
 */
export function setContent(element, ...content) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...toNodes(content));
  if (!focused || focused === element) return;
  const replacement = [...element.querySelectorAll(focused.tagName)].find(
    (item) => getControlKey(item) === getControlKey(focused),
  );
  if (!replacement) element.tabIndex = -1;
  (replacement instanceof HTMLElement ? replacement : element).focus({ preventScroll: true });
}
