// File downloads from the API. A plain link cannot send the Authorization header.

import { request } from "../api.js";
import { h } from "./dom.js";

/** @param {string} name @param {string} path @param {import("../api.js").RequestOptions} [options] */
export const downloadFile = async (name, path, options) => saveBlob(name, await (await request(path, options)).blob());

/** @param {string} name @param {Blob} blob */
export function saveBlob(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
