// The state of the Train form. Controls write to it and are rendered from it, and requests are built only from it.

import { decodeList, encodeList } from "../ui/options.js";

/** The options other than target whose value is a column name. */
const [forecastColumnOptions, tabularColumnOptions] = [
  ["time", "series"],
  ["group", "weight", "order_by"],
];

export class Draft {
  /** @type {Api<"Column">[]} */
  columns = [];
  /** The columns that the user has checked (true) or unchecked (false). @type {Map<string, boolean>} */
  #overrides = new Map();
  /** Why the server would exclude a column. @type {Map<string, string>} */
  #exclusionReasons = new Map();
  /** The value of the option columns when the table was last read. */
  #columnsOption = "";

  /** @param {Record<string, string>} initialValues Options of /train, as in a query. */
  constructor(initialValues) {
    /** Keeps the values of hidden fields too, such as another algorithm's. @type {import("../ui/options.js").OptionValues} */
    this.values = new Map(Object.entries(initialValues));
  }

  get columnNames() {
    return this.columns.map(({ name }) => name);
  }

  get targets() {
    return decodeList(this.values.get("target"));
  }

  get isForecast() {
    return this.values.get("task") === "forecast";
  }

  /** Replaces the columns after a read, and carries the user's selections over. @param {Api<"Column">[]} columns */
  setColumns(columns) {
    const previousNames = this.columnNames;
    this.columns = columns;
    if (previousNames.length === 0) this.#importFeatureOptions();
    else this.#remapColumns(previousNames);
    this.#columnsOption = this.values.get("columns") ?? "";
    if (this.targets.length === 0) this.values.set("target", encodeList(this.columnNames.slice(-1)));
  }

  /** Converts initial values of features and ignore to checkbox states. */
  #importFeatureOptions() {
    const features = decodeList(this.values.get("features"));
    if (features.length > 0) this.#overrides = new Map(this.columnNames.map((name) => [name, features.includes(name)]));
    for (const name of decodeList(this.values.get("ignore"))) this.#overrides.set(name, false);
  }

  /**
   * Matches columns by name, or by index if they were renamed and their number is unchanged.
   * @param {string[]} previousNames
   */
  #remapColumns(previousNames) {
    const names = this.columnNames;
    const existing = new Set(names);
    const isRenamed = this.#columnsOption !== (this.values.get("columns") ?? "");
    const renames = new Map(
      names.length === previousNames.length ? previousNames.map((old, i) => [old, names[i]]) : [],
    );
    const remap = (/** @type {string} */ old) => (existing.has(old) && !isRenamed ? old : (renames.get(old) ?? old));
    /** @template T @param {Map<string, T>} map */
    const remapKeys = (map) => new Map([...map].map(([name, value]) => [remap(name), value]));

    this.#overrides = remapKeys(this.#overrides);
    this.#exclusionReasons = remapKeys(this.#exclusionReasons);
    this.values.set("target", encodeList(this.targets.map(remap).filter((name) => existing.has(name))));
    for (const option of [...forecastColumnOptions, ...tabularColumnOptions])
      this.values.set(option, remap(this.values.get(option) ?? ""));
  }

  /** Returns "target", "time" or "series" if the column has that role. @param {string} name */
  getRole(name) {
    if (this.targets.includes(name)) return "target";
    return this.isForecast ? forecastColumnOptions.find((option) => this.values.get(option) === name) : undefined;
  }

  /** Returns "group" or "weight" if the column has that role, which makes it a feature only on request. @param {string} name */
  getAuxiliaryRole(name) {
    return this.isForecast ? undefined : ["group", "weight"].find((option) => this.values.get(option) === name);
  }

  /** @param {string} name */
  #isFeatureByDefault(name) {
    return !this.isForecast && !this.getAuxiliaryRole(name) && !this.#exclusionReasons.has(name);
  }

  /** @param {string} name */
  isFeature(name) {
    return !this.getRole(name) && (this.#overrides.get(name) ?? this.#isFeatureByDefault(name));
  }

  /** @param {string} name */
  toggleFeature(name) {
    const isChecked = !this.isFeature(name);
    if (isChecked === this.#isFeatureByDefault(name)) this.#overrides.delete(name);
    else this.#overrides.set(name, isChecked);
  }

  /** @param {string} name */
  getExclusionReason(name) {
    const isServerDecision = !this.isForecast && !this.getRole(name) && !this.#overrides.has(name);
    return isServerDecision ? this.#exclusionReasons.get(name) : undefined;
  }

  /** Returns the checkbox states as an option. Only a full list of features overrides the server's exclusions. */
  getFeatureOption() {
    const candidates = this.columnNames.filter((name) => !this.getRole(name));
    if (this.isForecast || candidates.some((name) => this.#overrides.get(name)))
      return { name: "features", columns: candidates.filter((name) => this.isFeature(name)) };
    return { name: "ignore", columns: candidates.filter((name) => this.#overrides.get(name) === false) };
  }

  /** Records the columns that a dry run excluded. @param {Api<"Plan">} plan */
  applyPlan({ left_out: excluded = [] }) {
    if (this.isForecast) return;
    // With a full list of features, the plan has no reasons for the other columns, so the earlier ones are kept.
    const isFullList = this.getFeatureOption().name === "features";
    if (!isFullList) this.#exclusionReasons.clear();
    for (const { name, reason } of excluded) {
      if (
        this.#overrides.get(name) === false ||
        (this.getAuxiliaryRole(name) && !this.isFeature(name)) ||
        (isFullList && this.#exclusionReasons.has(name) && !this.isFeature(name))
      )
        continue;
      this.#overrides.delete(name);
      this.#exclusionReasons.set(name, reason);
    }
  }
}
