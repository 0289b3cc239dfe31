// The settings that apply to all of a model's versions: the log, shadow, canary, learning and retention.

import { hasScope, request, requestJSON, url } from "../api.js";
import { openConfirmDialog } from "../ui/confirm.js";
import { formatInteger, formatPercent } from "../ui/format.js";
import { refreshPage } from "../ui/navigation.js";
import { createFieldGroup, withUnset } from "../ui/options.js";
import { renderFacts } from "../ui/table.js";
import { renderActionButton, renderAsync, renderCard } from "../ui/widgets.js";

/** @import { FieldSpec, OptionValues } from "../ui/options.js" */

/** @param {AbortSignal} signal @param {Api<"Model">} model */
export function renderServingCard(signal, model) {
  const path = url`models/${model.name}/settings`;
  /** @returns {Promise<Api<"ModelSettings">>} */
  const loadSettings = () => requestJSON(path, { signal });

  async function editSettings() {
    const settings = await loadSettings(); // They may have changed since the page was loaded.
    const values = toFieldValues(settings);
    const initialPatch = buildPatch(values);
    const fields = createFieldGroup(values, "fields");
    const updateFields = () => fields.update(listFieldSpecs(model, values));
    fields.element.addEventListener("change", updateFields);
    updateFields();
    openConfirmDialog(`Serving settings of ${model.name}`, fields.element, "Save", async () => {
      // Unchanged settings are omitted, so that a concurrent change to them is kept.
      const changes = Object.entries(buildPatch(values)).filter(
        ([name, value]) => JSON.stringify(value) !== JSON.stringify(initialPatch[name]),
      );
      await request(path, { method: "PATCH", body: Object.fromEntries(changes) });
      if (!signal.aborted) refreshPage();
    });
  }
  const editButton = hasScope("admin") && renderActionButton("Change serving settings", editSettings);
  const content = loadSettings().then((settings) => [renderSettings(model, settings), editButton]);
  return renderCard("Serving", `These apply to every version of ${model.name}.`, renderAsync(content));
}

/** @param {Api<"Model">} model @param {Api<"ModelSettings">} settings */
function renderSettings(model, { log, shadow, canary, learn, keep_versions: keptCount }) {
  const retention = log?.retention ? `kept for ${log.retention}` : "kept indefinitely";
  const feedbackFacts = [
    ["Log", log ? `${formatPercent(log.sample ?? 1)} of rows by “${log.id_column ?? "id"}”, ${retention}` : "Off"],
    ["Shadow", shadow ? `Version ${shadow.version}` : "Off"],
    ["Canary", canary ? `Version ${canary.version}, for ${formatPercent(canary.fraction)} of requests` : "Off"],
    ["Learning", learn ? `From new labels, every ${learn.interval ?? "1m"}` : "Off"],
  ];
  return renderFacts([
    ...(model.forecast ? [] : feedbackFacts),
    ["Versions kept", keptCount ? `The newest ${formatInteger(keptCount)}` : "All"],
  ]);
}

/** Flattens settings to fields such as log.sample. A group that is present has the value "on". @param {Api<"ModelSettings">} settings */
function toFieldValues(settings) {
  /** @type {OptionValues} */
  const values = new Map();
  for (const [name, setting] of Object.entries(settings)) {
    if (setting === null) continue;
    values.set(name, typeof setting === "object" ? "on" : String(setting));
    for (const [member, value] of Object.entries(setting)) values.set(`${name}.${member}`, String(value ?? ""));
  }
  return values;
}

/** Returns a JSON merge patch that sets or removes every setting. @param {OptionValues} values @returns {Record<string, unknown>} */
function buildPatch(values) {
  const getText = (/** @type {string} */ name) => values.get(name)?.trim() || null;
  /** Text that is not a number is sent as it is, for the server to reject. As NaN it would become null. @param {string} name */
  function getNumber(name) {
    const text = getText(name);
    return text && Number.isFinite(Number(text)) ? Number(text) : text;
  }
  return {
    log: getText("log") && {
      id_column: getText("log.id_column"),
      sample: getNumber("log.sample"),
      retention: getText("log.retention"),
    },
    shadow: getText("shadow.version") && { version: getNumber("shadow.version") },
    canary: getText("canary.version") && {
      version: getNumber("canary.version"),
      fraction: getNumber("canary.fraction"),
    },
    learn: getText("learn") && { interval: getText("learn.interval"), forgetting: getNumber("learn.forgetting") },
    keep_versions: getNumber("keep_versions"),
  };
}

/** Returns the fields that apply to the current values. @param {Api<"Model">} model @param {OptionValues} values @returns {FieldSpec[]} */
function listFieldSpecs({ versions, forecast }, values) {
  const keepSpec = {
    name: "keep_versions",
    label: "Versions kept",
    placeholder: "All",
    help: "Older ones are deleted, unless they are in use.",
  };
  if (forecast) return [keepSpec];
  const switchChoices = withUnset([["on", "On"]], "Off");
  const versionChoices = withUnset(versions.map(String), "Off");
  /** @type {(FieldSpec & {requires?: string})[]} */
  const specs = [
    { name: "log", label: "Log", choices: switchChoices, help: "Stores inputs and predictions." },
    { name: "log.id_column", label: "Id column", placeholder: "id", requires: "log" },
    { name: "log.sample", label: "Fraction logged", placeholder: "1", requires: "log" },
    { name: "log.retention", label: "Retention", placeholder: "Such as 720h", requires: "log" },
    { name: "shadow.version", label: "Shadow version", choices: versionChoices, help: "Also scores each request." },
    { name: "canary.version", label: "Canary version", choices: versionChoices, help: "Serves some requests." },
    {
      name: "canary.fraction",
      label: "Canary fraction",
      placeholder: "Such as 0.1",
      required: true,
      requires: "canary.version",
    },
    { name: "learn", label: "Learning", choices: switchChoices, help: "Trains on new labels." },
    { name: "learn.interval", label: "Learning interval", placeholder: "1m", requires: "learn" },
    { name: "learn.forgetting", label: "Forgetting", placeholder: "Such as 0.999", requires: "learn" },
    keepSpec,
  ];
  return specs.filter(({ requires }) => !requires || values.get(requires));
}
