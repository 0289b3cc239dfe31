// Requests to the public API. Paths are relative, so the console also works under a proxy's prefix.

import { refreshPage } from "./ui/navigation.js";

const keyStorageName = "radialine-key";

/** @type {Api<"Access">} */
let access = { keys_required: false, scopes: [] };

/**
 * @typedef {object} RequestOptions
 * @property {string} [method] GET, or POST if there is a body.
 * @property {Blob | object} [body] A Blob is sent verbatim, and any other value as JSON.
 * @property {string} [accept]
 * @property {AbortSignal} [signal]
 */

/** A request that failed. Its status is 0 if there was no response. */
export class ApiError extends Error {
  /** @param {string} detail @param {number} status */
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }
}

/**
 * A template tag that escapes each value as a part of a URL.
 * @param {TemplateStringsArray} strings @param {(string | number)[]} values
 */
export const url = (strings, ...values) => String.raw(strings, ...values.map(encodeURIComponent));

/** Returns a 2xx response, or throws an ApiError. @param {string} path @param {RequestOptions} [options] */
export async function request(path, { body, method = body ? "POST" : "GET", accept, signal } = {}) {
  const key = sessionStorage.getItem(keyStorageName);
  const headers = new Headers({ Accept: accept ?? "application/json" });
  // Header values are byte strings, and the server compares the key's UTF-8 bytes.
  if (key) headers.set("Authorization", `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`);
  const content = body instanceof Blob ? body.slice() : JSON.stringify(body);
  const response = await fetch(path, { method, headers, body: content, signal }).catch(() => {
    signal?.throwIfAborted();
    const fileHint = body instanceof Blob ? ", or the file has changed and must be chosen again" : "";
    throw new ApiError(`The server cannot be reached${fileHint}.`, 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && isSignedIn()) {
    clearAccess(); // The key was revoked, so the router shows the sign-in form.
    refreshPage();
  }
  const problem = await response.json().catch(() => null); // A proxy's errors are not JSON.
  throw new ApiError(problem?.detail ?? `The server responded with status ${response.status}.`, response.status);
}

/** @template T @param {string} path @param {RequestOptions} [options] @returns {Promise<T>} */
export const requestJSON = async (path, options) => (await request(path, options)).json();

/** Loads the scopes of the stored key, and clears the key if the server rejects it. */
export async function loadAccess() {
  try {
    access = await requestJSON("access");
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    clearAccess();
  }
}

function clearAccess() {
  setKey("");
  access = { keys_required: true, scopes: [] };
}

/** Stores the key until the tab closes. @param {string} key */
export const setKey = (key) => sessionStorage.setItem(keyStorageName, key);

export const isKeyRequired = () => access.keys_required;

export const isSignedIn = () => access.scopes.length > 0;

/** Reports whether the key has any of the scopes. @param {Api<"Access">["scopes"]} scopes */
export const hasScope = (...scopes) => scopes.some((scope) => access.scopes.includes(scope));
