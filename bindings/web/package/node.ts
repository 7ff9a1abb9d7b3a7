// The entry for Node, which can't fetch a file.

import { readFileSync } from "node:fs";
import { initSync } from "../wasm/engine.js";

initSync({ module: readFileSync(new URL("../wasm/engine_bg.wasm", import.meta.url)) });

export * from "./index.ts";
