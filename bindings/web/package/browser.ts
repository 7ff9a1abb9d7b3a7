// The entry for bundlers, which find the WebAssembly by the `new URL(...)` in the generated code.

import init from "../wasm/engine.js";

await init();

export * from "./index.ts";
