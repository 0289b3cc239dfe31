// The options that a job was submitted with.

import { renderSettingList } from "../models/settings.js";
import { renderCard } from "../ui/widgets.js";

/** @param {Api<"TrainOptions">} options */
export function renderOptionsCard({ params, ...otherOptions }) {
  const description = "As submitted. All others had their defaults, or were tuned.";
  return renderCard("Settings", description, renderSettingList({ ...otherOptions, ...params }));
}
