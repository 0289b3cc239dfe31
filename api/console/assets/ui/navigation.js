// Navigation from script, and view state that is restored by Back, Forward and reload.

/** Renders the current route again. */
export const refreshPage = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** Opens a route, and renders it again if it is the current one. @param {string} hash */
export function navigateTo(hash) {
  if (location.hash === hash) refreshPage();
  else location.hash = hash;
}

/** Returns the value stored under `key` in the current history entry. @template T @param {string} key @param {T} fallback @returns {T} */
export const loadViewState = (key, fallback) => history.state?.[key] ?? fallback;

/** @param {string} key @param {unknown} value */
export const saveViewState = (key, value) => history.replaceState({ ...history.state, [key]: value }, "");
