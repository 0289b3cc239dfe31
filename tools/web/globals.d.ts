// index.html loads uPlot as a plain script, which makes it a global.
/// <reference types="uplot" />

/** A schema of openapi.yaml. */
type Api<Name extends keyof Schemas> = Schemas[Name];
type Schemas = import("./openapi.d.ts").components["schemas"];
