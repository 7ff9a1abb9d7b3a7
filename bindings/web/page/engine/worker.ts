// The engine, off the page's thread.

import { expose } from "comlink";
import type { Applied, Finding } from "../../package/types.ts";
import * as engine from "../../wasm/engine.js";
import type { ModuleFile, RuleFile, Workspace } from "../state/workspace.ts";
import type { Account, Completions, Line, Meaning, Opened, Place, Token, Trial } from "./protocol.ts";

/** A module with more instructions has no text in the editor. */
const MOST_EDITED = 50_000;
const MOST_LINES = 10_000;
/** Of findings, and of records. */
const MOST_LISTED = 200;

function open(name: string, bytes: Uint8Array): Opened {
  return engine.open(name, bytes, MOST_EDITED) as Opened;
}

/** `context` is the number of unchanged lines on each side of a change. */
function run({ modules, ...workspace }: Workspace, context: number): Trial {
  const files = modules.map(fileOf);
  const experiment = { ...workspace, names: modules.map((it) => it.name), context };
  const [applied, found, account] = engine.run(experiment, files) as [Applied | null, Finding[], Account];
  // Errors come first, so that none is among those left out.
  const findings = found.toSorted((a, b) => Number(b.isError) - Number(a.isError)).slice(0, MOST_LISTED);
  const places = placesOf(findings, modules[workspace.shown]);
  const beyond = (all: unknown[], most: number): number => Math.max(0, all.length - most);
  return {
    ...account,
    hunks: firstLines(account.hunks),
    applied: applied && { ...applied, warnings: [], records: applied.records.slice(0, MOST_LISTED) },
    findings: findings.map((it, index) => ({ ...it, place: it.position === null ? null : (places[index] ?? null) })),
    omitted: {
      lines: beyond(account.hunks.flat(), MOST_LINES),
      findings: beyond(found, MOST_LISTED),
      records: beyond(applied?.records ?? [], MOST_LISTED),
    },
  };
}

function fileOf({ contents, isDisassembly }: ModuleFile): Uint8Array {
  if (typeof contents !== "string") return contents;
  try {
    if (isDisassembly) return engine.assemble(contents);
  } catch (error) {
    // The run reports an error in the text, with its place.
    if (!Array.isArray(error)) throw error;
  }
  return new TextEncoder().encode(contents);
}

function firstLines(hunks: Line[][]): Line[][] {
  const kept: Line[][] = [];
  let room = MOST_LINES;
  for (const hunk of hunks) {
    if (room <= 0) break;
    kept.push(hunk.slice(0, room));
    room -= hunk.length;
  }
  return kept;
}

function placesOf(findings: Finding[], module: ModuleFile | undefined): (Place | null)[] {
  if (findings.length === 0 || !module) return [];
  const opened = typeof module.contents === "string" ? { text: module.contents } : open(module.name, module.contents);
  const text = "text" in opened && opened.text?.replaceAll("\r\n", "\n");
  const positions = Uint32Array.from(findings, (it) => it.position ?? 0);
  return text ? (engine.instructionPlaces(text, positions) as (Place | null)[]) : [];
}

const api = {
  async start(module: WebAssembly.Module): Promise<void> {
    await engine.default({ module_or_path: module });
  },
  run,
  open,
  decode: engine.decode,
  format: engine.format,
  disassemble: engine.disassemble,
  environments: engine.environments,
  highlightRules: (text: string) => engine.highlightRules(text) as Token[],
  highlightAssembly: (text: string) => engine.highlightAssembly(text) as Token[],
  complete: (rules: RuleFile, offset: number) => engine.complete(rules, offset) as Completions,
  describe: (rules: RuleFile, offset: number) => engine.describe(rules, offset) as [Place, Meaning] | null,
};

export type Api = typeof api;

expose(api);
