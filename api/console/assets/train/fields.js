// The fields for the options of /train. To add an option, add a spec to a group in listFieldGroups.

import { readFieldSpecs } from "../read/panel.js";
import { setContent } from "../ui/dom.js";
import { formatAlgorithm, formatLabel } from "../ui/format.js";
import { booleanChoices, buildQuery, createFieldGroup, encodeList, withUnset } from "../ui/options.js";
import { renderDetails, renderHint, renderStack } from "../ui/widgets.js";

/** @import { Choice, FieldSpec } from "../ui/options.js" */
/** @import { Draft } from "./draft.js" */

/** @type {FieldSpec} */
export const promoteSpec = {
  name: "promote",
  label: "Make it live",
  choices: withUnset(
    [
      ["true", "Always"],
      ["false", "Never"],
    ],
    "If it is safe",
  ),
};

/** @type {FieldSpec[]} */
const commonSpecs = [
  { name: "preset", label: "Preset", choices: withUnset([["textbook", "Textbook"]], "None") },
  { name: "scale", label: "Standardize inputs", choices: withUnset(booleanChoices) },
  { name: "validation", label: "Fraction held out" },
  { name: "seed", label: "Seed", placeholder: "0" },
  promoteSpec,
  { name: "from", label: "Continue from", placeholder: "model@version" },
];

/** @param {Api<"Setting">} setting @returns {FieldSpec} */
function toParamSpec({ name, type, choices, description, default: defaultValue }) {
  const listed = type === "boolean" ? booleanChoices : choices;
  return {
    name: `params.${name}`,
    label: formatLabel(name),
    choices: listed && withUnset(listed, "Default"),
    placeholder: String(defaultValue ?? "Automatic"),
    help: description,
  };
}

/** Adds the current value if it is not a single column, as in a retried job. @param {Choice[]} choices @returns {Choice[]} */
const includeValue = (choices, value = "") =>
  !value || choices.some(([choice]) => choice === value) ? choices : [...choices, [value, value]];

/** A field whose value is a column name. @param {Draft} draft @param {FieldSpec} spec @returns {FieldSpec} */
const withColumnChoices = ({ columnNames, values }, spec) => ({
  ...spec,
  choices: includeValue(withUnset(columnNames, spec.placeholder), values.get(spec.name)),
});

/** @param {Draft} draft @returns {FieldSpec[]} */
const listForecastSpecs = (draft) => [
  withColumnChoices(draft, { name: "time", label: "Time column" }),
  { name: "horizon", label: "Steps ahead" },
  withColumnChoices(draft, { name: "series", label: "Series column", placeholder: "None" }),
  { name: "season", label: "Season length" },
  { name: "frequency", label: "Resample to", placeholder: "Such as day" },
  {
    name: "aggregate",
    label: "Rows in one step",
    choices: withUnset([
      ["sum", "Sum"],
      ["mean", "Mean"],
    ]),
  },
  {
    name: "gaps",
    label: "Steps without a row",
    choices: withUnset([
      ["zero", "Zero"],
      ["interpolate", "Interpolate"],
    ]),
  },
];

/** @type {Record<string, string[]>} */
const metricsByTask = {
  classification: [
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "f1",
    "average_precision",
    "auc",
    "log_loss",
  ],
  regression: ["r2", "rmse", "mae"],
  forecast: ["r2", "rmse", "mae", "mase"],
};

/** Returns the options for validation and scoring that apply to the chosen task. @param {Draft} draft @returns {FieldSpec[]} */
function listScoringSpecs(draft) {
  const task = draft.values.get("task");
  const tabular = [
    withColumnChoices(draft, { name: "group", label: "Group column", help: "A group stays on one side of the split." }),
    withColumnChoices(draft, { name: "order_by", label: "Order by", help: "Validates on the latest rows." }),
    { name: "split", label: "Split", choices: withUnset([["random", "Random"]]) },
    withColumnChoices(draft, { name: "weight", label: "Weight column", placeholder: "None" }),
    { name: "text", label: "Free text columns" },
  ];
  const regression = [
    { name: "loss", label: "Regression loss", choices: withUnset(["squared", "absolute", "huber", "poisson"]) },
  ];
  const classification = [
    { name: "positive", label: "Positive class", placeholder: "The rarer of two" },
    { name: "threshold", label: "Threshold", placeholder: "Such as 0.2, or auto" },
  ];
  const metrics = task ? metricsByTask[task] : [...metricsByTask.classification, ...metricsByTask.regression];
  return [
    ...(draft.isForecast ? [] : tabular),
    ...(!task || task === "classification" ? classification : []),
    ...(!task || task === "regression" ? regression : []),
    { name: "metric", label: "Metric", choices: withUnset(metrics), help: "For the minimum score, and auto." },
    { name: "min_score", label: "Minimum score", help: "A worse version does not go live." },
  ];
}

/** @param {Draft} draft @param {Api<"Algorithm">[]} algorithms */
const findAlgorithm = ({ values }, algorithms) =>
  algorithms.find(({ name }) => name === (values.get("algorithm") || algorithms[0].name));

/** Returns the fields that apply to the draft. @param {Draft} draft @param {Api<"Algorithm">[]} algorithms @returns {Record<string, FieldSpec[]>} */
function listFieldGroups(draft, algorithms) {
  /** @param {string[]} names @param {(name: string) => string} format @returns {Choice[]} */
  const toChoices = (names, format) => names.map((name) => [name, format(name)]);
  const targets = draft.columnNames.map((name) => /** @type {Choice} */ ([encodeList([name]), name]));
  const tasks = toChoices(["classification", "regression", "forecast"], formatLabel);
  return {
    target: [
      { name: "target", label: "Column to predict", choices: includeValue(targets, draft.values.get("target")) },
    ],
    task: [
      { name: "task", label: "Task", choices: withUnset(tasks) },
      {
        name: "algorithm",
        label: "Algorithm",
        choices: toChoices([...algorithms.map(({ name }) => name), "auto"], formatAlgorithm),
      },
    ],
    forecast: draft.isForecast ? listForecastSpecs(draft) : [],
    model: [{ name: "model", label: "Model name", required: true, help: "A name that is in use gets a new version." }],
    scoring: listScoringSpecs(draft),
    common: commonSpecs,
    params: findAlgorithm(draft, algorithms)?.settings.map(toParamSpec) ?? [],
  };
}

/** @param {Draft} draft @param {Api<"Algorithm">[]} algorithms @param {boolean} hasReadPanel */
export function createTrainingFields(draft, algorithms, hasReadPanel) {
  // An initial option that has no field gets a text field, so that a retry neither hides nor drops it.
  const known = [...Object.values(listFieldGroups(draft, algorithms)).flat(), ...(hasReadPanel ? readFieldSpecs : [])];
  const knownNames = new Set([...known.map(({ name }) => name), "features", "ignore"]);
  const otherSpecs = [...draft.values.keys()]
    .filter((name) => !knownNames.has(name))
    .map((name) => ({ name, label: formatLabel(name) }));
  const listSpecs = () => ({ ...listFieldGroups(draft, algorithms), other: otherSpecs });

  const createGroup = (/** @type {"fields" | "stack"} */ layout) => createFieldGroup(draft.values, layout);
  /** @type {Record<string, ReturnType<typeof createGroup>>} */
  const groups = {
    target: createGroup("stack"),
    task: createGroup("fields"),
    forecast: createGroup("fields"),
    model: createGroup("stack"),
    scoring: createGroup("fields"),
    common: createGroup("fields"),
    other: createGroup("fields"),
    params: createGroup("stack"),
  };
  const algorithmSummary = renderHint();
  return {
    element: renderStack(
      [groups.target, groups.task, groups.forecast, groups.model].map(({ element }) => element),
      renderDetails("Validation and scoring", groups.scoring.element),
      renderDetails("Settings", groups.common.element, groups.other.element, algorithmSummary, groups.params.element),
    ),
    update() {
      for (const [name, specs] of Object.entries(listSpecs())) groups[name].update(specs);
      setContent(algorithmSummary, findAlgorithm(draft, algorithms)?.summary);
    },
    buildQuery: () => buildQuery(Object.values(listSpecs()).flat(), draft.values),
  };
}
