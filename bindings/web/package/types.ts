/** A module as a file has it: a binary in either byte order, or assembly. */
export type Module = Uint8Array | Uint32Array | ArrayBuffer | string;

/** Bundled rules such as `"builtin:opt"`, or a rule file. Errors show its name, and a `use` is relative to that. */
export type Rules = string | { name: string; text: string };

/** The value of an option. An array is a list, a `Map` is a table, and a lone string is read as by `--set`. */
export type OptionValue =
  boolean | number | bigint | string | readonly OptionValue[] | ReadonlyMap<OptionValue, OptionValue>;

/** How rules are run. */
export interface Settings {
  /** Options of the rules, as `--set`. */
  options?: Readonly<Record<string, OptionValue>>;
  /** The names of the only rules to use, as `--only`. */
  only?: readonly string[];
  /** Such as `"vulkan1.3"`, as `--target-env`. */
  targetEnv?: string;
  /** Refuses a module in which a rule skips a match, never settles or breaks validity. It is on by default. */
  strict?: boolean;
  /** Validates what rules that aren't bundled have changed. It is on by default; `false` is `--no-check`. */
  check?: boolean;
  /** Decides the choices of `mutate` rules, as `--seed`. */
  seed?: number | bigint;
}

/** A line of a file. Lines and columns count from 1. */
export interface Location {
  file: string;
  line: number;
  column: number | null;
}

/** A match of a `check` rule, or one that a `rule` had to skip. */
export interface Finding {
  rule: string;
  isError: boolean;
  message: string;
  instruction: string;
  /** How many instructions came before it in the input. It is null if a rule made the instruction. */
  position: number | null;
  /** Its place in the shader's source, if the module has line information. */
  source: Location | null;
}

/** One cause of an error, or one warning about rules. */
export interface Problem {
  message: string;
  help: string | null;
  /** Its place in a rule file or in assembly. */
  location: Location | null;
}

/** An integer is a `bigint` only if a `number` would round it. */
export type FieldValue = null | boolean | number | bigint | string | FieldValue[];

/** What a rule has emitted. */
export interface EmittedRecord {
  name: string;
  fields: Record<string, FieldValue>;
}

/** A rewritten module. */
export interface Applied {
  /** The binary, little-endian. */
  module: Uint8Array<ArrayBuffer>;
  /** How often each rule fired. */
  fired: Record<string, number>;
  warnings: Finding[];
  records: EmittedRecord[];
}
