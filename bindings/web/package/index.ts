import * as engine from "../wasm/engine.js";
import { assignments, bytes, settings } from "./arguments.ts";
import { guarded } from "./errors.ts";
import type { Applied, Finding, Module, Problem, Rules, Settings } from "./types.ts";

export { type ErrorKind, RewriteError } from "./errors.ts";
export type * from "./types.ts";

/** Compiled rules. Their settings hold for all calls, and each call may override them. */
export class RuleSet {
  readonly #rules: engine.RuleSet;
  /** What the command warns of when it loads these rules, such as an option that nothing uses. */
  readonly warnings: Problem[];

  /** The rules run in their order. `files` offers rule files and modules to `use`, by name. */
  constructor(
    rules: Rules | readonly Rules[],
    { files = {}, ...rest }: Settings & { files?: Record<string, Module> } = {},
  ) {
    const offered = Object.entries(files).map(([name, contents]) => [name, bytes(contents)]);
    this.#rules = guarded((all) => new engine.RuleSet([rules].flat(), offered, all), settings(rest)) as engine.RuleSet;
    this.warnings = this.#rules.warnings() as Problem[];
  }

  /** Rewrites a module, as `rewrite apply --strict` does. */
  apply(module: Module, overrides: Settings = {}): Applied {
    return guarded((...all) => this.#rules.apply(...all), bytes(module), settings(overrides)) as Applied;
  }

  /** Rewrites the stages of one graphics pipeline, in any order, as `rewrite apply --pipeline --strict` does. */
  applyPipeline(stages: readonly Module[], overrides: Settings = {}): Applied[] {
    return guarded((...all) => this.#rules.applyPipeline(...all), stages.map(bytes), settings(overrides)) as Applied[];
  }

  /** What the `check` rules find in a module. An error among those throws nothing. */
  check(module: Module, overrides: Settings = {}): Finding[] {
    return guarded((...all) => this.#rules.check(...all), bytes(module), settings(overrides)) as Finding[];
  }

  /** Prepares a module for specialising. These rules are applied to each variant. */
  prepare(module: Module, overrides: Settings = {}): Ubershader {
    const prepared = guarded(
      (...all) => this.#rules.prepare(...all),
      bytes(module),
      settings(overrides),
    ) as engine.Ubershader;
    return {
      specialize: (constants = {}, { keepOthers = false } = {}) =>
        guarded((values) => prepared.specialize(values, keepOthers), assignments(constants)) as Applied,
      free: () => {
        prepared.free();
      },
    };
  }

  /** Releases its memory now, and not when the garbage collector gets to it. */
  free(): void {
    this.#rules.free();
  }
}

/** What `RuleSet.prepare` gives. */
export interface Ubershader {
  /** Makes a variant, as `rewrite specialize` does. Each key is the SpecId or the name of a constant. */
  specialize(constants?: Record<string, boolean | number | bigint>, settings?: { keepOthers?: boolean }): Applied;
  /** Releases its memory now, and not when the garbage collector gets to it. */
  free(): void;
}

/** The binary of assembly. Its version is that of `targetEnv`, else that of a `; Version:` comment, else 1.6. */
export function assemble(text: string, targetEnv?: string): Uint8Array<ArrayBuffer> {
  return guarded(engine.assemble, text, targetEnv) as Uint8Array<ArrayBuffer>;
}

/** Assembly with numeric ids. */
export function disassemble(module: Module): string {
  return guarded(engine.disassemble, bytes(module)) as string;
}
