// The first lines of a file that the server could not read.

import { h } from "../ui/dom.js";

const [maxLineCount, maxLineLength, maxByteCount] = [8, 300, 64 << 10];

/** Returns the start of a file, decompressed if it is gzipped. @param {File} file */
async function readPrefix(file) {
  const prefix = new Uint8Array(await file.slice(0, maxByteCount).arrayBuffer());
  if (prefix[0] !== 0x1f || prefix[1] !== 0x8b) return prefix;
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const { value } = await reader.read();
  await reader.cancel();
  return value ?? new Uint8Array();
}

/** Returns numbered lines, or null for an empty, binary or inaccessible file. @param {File} file */
export async function renderFilePreview(file) {
  const bytes = await readPrefix(file).catch(() => new Uint8Array());
  const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  if (!text || text.includes("\0")) return null;
  const lines = text.trimEnd().split(/\r\n?|\n/, maxLineCount);
  return h(
    "pre",
    { class: "preview", tabindex: 0, "aria-label": "First lines of the file" },
    lines.map((line, i) => `${i + 1}  ${line.slice(0, maxLineLength)}\n`),
  );
}
