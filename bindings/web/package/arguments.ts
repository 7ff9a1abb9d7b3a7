// From JavaScript's values to what the engine takes.

import type { Module, OptionValue, Settings } from "./types.ts";

export function bytes(module: Module): Uint8Array {
  if (typeof module === "string") return new TextEncoder().encode(module);
  if (ArrayBuffer.isView(module)) return new Uint8Array(module.buffer, module.byteOffset, module.byteLength);
  if (module instanceof ArrayBuffer) return new Uint8Array(module);
  throw new TypeError("a module is a Uint8Array, a Uint32Array, an ArrayBuffer, or a string of assembly");
}

/** As a rule file would have it. */
function literal(value: OptionValue): string {
  if (typeof value === "string") return `"${value.replace(/[\\"{}]/g, "\\$&")}"`;
  // `String` would drop its sign.
  if (Object.is(value, -0)) return "-0.0";
  if (["boolean", "number", "bigint"].includes(typeof value)) return (value as boolean | number | bigint).toString();
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (!(value instanceof Map)) throw new TypeError("a value is a boolean, a number, a string, an array or a Map");
  const entries = [...(value as ReadonlyMap<OptionValue, OptionValue>)];
  return `[${entries.map((entry) => entry.map(literal).join(" => ")).join(", ")}]`;
}

/** As a command line would have them. */
export function assignments(values: Readonly<Record<string, OptionValue>>): [string, string][] {
  // A `Map` has no entries as an object, and would set nothing.
  if (values instanceof Map) throw new TypeError("give the values as a plain object, not as a Map");
  return Object.entries(values).map(([name, value]) => [name, typeof value === "string" ? value : literal(value)]);
}

export function settings({ options = {}, only, targetEnv, strict, check, seed, ...others }: Settings): object {
  for (const name of Object.keys(others)) {
    throw new TypeError(`there is no setting \`${name}\`; options of the rules go in \`options\``);
  }
  if (only?.length === 0) throw new TypeError("`only` names no rule; leave it out to use them all");
  return { options: assignments(options), only: only ?? [], targetEnv, strict, check, seed };
}
