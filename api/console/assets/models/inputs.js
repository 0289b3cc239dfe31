// Rows that the console generates for /predict.

import { requestJSON } from "../api.js";
import { formatRef } from "./ref.js";

const secondsPerDay = 86_400;

/** @param {Api<"Feature">} feature */
export const listChoices = ({ type, categories }) => (type === "boolean" ? ["false", "true"] : categories);

/** Formats Unix seconds in ISO 8601, as a date if the feature's range consists of dates. @param {Api<"Feature">} feature @param {number} seconds */
export function formatTimeValue({ min = 0, max = 0 }, seconds) {
  const [date, time] = new Date(seconds * 1000).toISOString().split("T");
  return min % secondsPerDay === 0 && max % secondsPerDay === 0 ? date : `${date}T${time.replace(/\.\d+/, "")}`;
}

/** The first category, or the mean to a hundredth of the range. @param {Api<"Feature">} feature */
export function getDefaultValue(feature) {
  const { type, min = 0, mean = 0, max = 0 } = feature;
  if (type === "text") return feature.categories?.[0] ?? "";
  if (type === "time") return formatTimeValue(feature, mean);
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(max - min || 1)), 0), 100);
  return listChoices(feature)?.[0] ?? String(Number(mean.toFixed(decimals)));
}

/** Converts a field's text to a JSON cell. An empty text is a missing value. @param {Api<"Feature">} feature @param {string} [text] */
export const parseCell = ({ type }, text) => (text ? (type === "number" ? Number(text) : text) : null);

/**
 * Predicts rows whose cells follow model.features. They are not logged, and do not count towards drift.
 * @param {AbortSignal} signal @param {Api<"Model">} model @param {unknown[][]} instances
 * @param {Api<"PredictOptions">} [options]
 * @returns {Promise<Api<"Prediction">>}
 */
export function predictRows(signal, model, instances, options) {
  const columns = model.features.map(({ name }) => name);
  return requestJSON("predict", {
    body: { model: formatRef(model), columns, instances, drift: false, ...options },
    signal,
  });
}
