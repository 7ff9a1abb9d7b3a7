// What the engine gives the page. `engine/playground/` in Rust makes these.

import type { Applied, Finding } from "../../package/types.ts";

/** Offsets in a text. */
export interface Place {
  from: number;
  to: number;
}

/** A place with its category, such as `opcode` or `comment`. */
export type Token = [Place, string];

export interface Meaning {
  usage: string;
  doc: string;
}

export interface Completions {
  typed: Place;
  offers: { name: string; category: string; meaning: Meaning | null }[];
}

/** An error or a warning. */
export interface Remark {
  isError: boolean;
  message: string;
  label: string | null;
  help: string | null;
  /** As the command would print it. */
  rendered: string;
  file: string | null;
  place: Place | null;
}

/** A module that is read has no text if it is too large to edit. */
export type Opened =
  { isRead: true; text: string | null; isDisassembly?: true } | { isRead: false; text: string } | { refusal: Remark };

export interface OptionField {
  name: string;
  type: string;
  default: string;
  doc: string;
  /** It is null for an option that all rules have. */
  file: string | null;
}

export interface Line {
  change: "kept" | "removed" | "added";
  instruction: string;
  rules: string[];
}

export interface Size {
  instructions: number;
  bytes: number;
}

export interface Account {
  /** It is null if the rules don't compile. */
  options: OptionField[] | null;
  problems: Remark[];
  /** Before and after. It is null if the rules have not run to their end. */
  sizes: [Size, Size] | null;
  hunks: Line[][];
  misses: { rule: string; reasons: Remark[] }[];
}

/** What came of one run. */
export interface Trial extends Account {
  /** It is null if there is an error. */
  applied: Applied | null;
  /** Each has the place of its instruction in the module's editor. */
  findings: (Finding & { place: Place | null })[];
  /** How many of each were left out, so that the page stays quick. */
  omitted: { lines: number; findings: number; records: number };
}
