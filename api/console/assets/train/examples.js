// The tables that are embedded in the server, with the options that examples/README.md gives them.

/** @typedef {{file: string, title: string, kind: string, description: string, options: Record<string, string>}} Example */

const textbook = { target: "t", preset: "textbook", "params.trace": "true" };

/** @type {Example[]} */
export const examples = [
  {
    file: "iris.csv",
    title: "Iris",
    kind: "Classification",
    description: "Tell three species apart by their petals and sepals.",
    options: { target: "species" },
  },
  {
    file: "sunspots.csv",
    title: "Sunspots",
    kind: "Forecast",
    description: "Continue three centuries of the solar cycle.",
    options: { target: "sunspots", task: "forecast", time: "year", horizon: "11" },
  },
  {
    file: "and.csv",
    title: "AND",
    kind: "Textbook",
    description: "Follow one ADALINE through the delta rule.",
    options: { ...textbook, algorithm: "adaline", "params.learning_rate": "0.1", "params.tolerance": "0.05" },
  },
  {
    file: "xor.csv",
    title: "XOR",
    kind: "Textbook",
    description: "See a MADALINE do what one unit cannot.",
    options: {
      ...textbook,
      algorithm: "madaline",
      "params.logic": "or",
      "params.learning_rate": "0.5",
      "params.tolerance": "0.1",
      "params.initial_weights": "0.05,0.2,0.1,0.2",
      "params.initial_bias": "0.3,0.15",
    },
  },
];
