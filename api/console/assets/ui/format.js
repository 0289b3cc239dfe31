// Formatting of numbers, times and names for display.

/** @typedef {number | null | undefined} OptionalNumber */

/** @param {Intl.NumberFormatOptions} options */
function createFormatter(options) {
  const format = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (/** @type {OptionalNumber} */ value) =>
    typeof value === "number" ? format.format(value).replaceAll("-", "−") : "–";
}

const formatScientific = createFormatter({ notation: "scientific", maximumSignificantDigits: 3 });

export const formatInteger = createFormatter({ maximumFractionDigits: 0 });
export const formatPercent = createFormatter({ style: "percent", maximumFractionDigits: 1 });
export const formatThreeDecimals = createFormatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });

/** Returns a formatter that keeps four significant digits or `decimals` decimals, whichever is more precise. @param {number} decimals */
export function createDecimalFormatter(decimals) {
  const formatPlain = createFormatter({
    maximumSignificantDigits: 4,
    maximumFractionDigits: decimals,
    roundingPriority: "morePrecision",
    useGrouping: "min2",
  });
  return (/** @type {OptionalNumber} */ value) =>
    value && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e12)
      ? formatScientific(value).toLowerCase()
      : formatPlain(value);
}

export const formatNumber = createDecimalFormatter(0);

/** @param {number} count @param {string} noun @param {string} [plural] */
export const formatCount = (count, noun, plural = `${noun}s`) =>
  `${formatInteger(count)} ${count === 1 ? noun : plural}`;

/** @param {OptionalNumber} seconds */
export function formatDuration(seconds) {
  if (typeof seconds !== "number") return "–";
  if (seconds < 1) return `${formatInteger(Math.ceil(seconds * 1000))} ms`;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${formatInteger(seconds / 60)} min`;
}

const timestampFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time In ISO 8601. */
export const formatTimestamp = (time) => timestampFormat.format(new Date(time));

/** Turns max_epochs into "Max epochs". @param {string} name */
export const formatLabel = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {string} name */
export const formatAlgorithm = (name) => (name === "auto" ? "Best of all" : name.toUpperCase());

/** Formats the value of an algorithm parameter. @param {unknown} value @returns {string} */
export function formatParam(value) {
  if (Array.isArray(value))
    return value
      .flat()
      .slice(0, 13)
      .map((item, i) => (i < 12 ? formatParam(item) : "…"))
      .join(", ");
  if (value && typeof value === "object") return JSON.stringify(value);
  return typeof value === "number" ? formatNumber(value) : String(value ?? "–");
}
