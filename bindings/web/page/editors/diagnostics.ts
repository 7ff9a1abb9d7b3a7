// What a trial has to say, as underlines in the editors.

import type { Diagnostic } from "@codemirror/lint";
import type { Remark, Trial } from "../engine/protocol.ts";

function ofRemarks(remarks: Remark[], file: string, severity?: "hint"): Diagnostic[] {
  return remarks.flatMap((it) => {
    const message = [it.message, it.label, it.help].filter(Boolean).join("\n");
    return it.place && it.file === file
      ? [{ ...it.place, message, severity: severity ?? (it.isError ? "error" : "warning") }]
      : [];
  });
}

export function inRules(trial: Trial, file: string): Diagnostic[] {
  const nearestMisses = trial.misses.flatMap((it) => it.reasons.slice(0, 1));
  return [...ofRemarks(trial.problems, file), ...ofRemarks(nearestMisses, file, "hint")];
}

export function inModule(trial: Trial, file: string): Diagnostic[] {
  const findings = trial.findings.flatMap(({ place, message, rule, isError }): Diagnostic[] =>
    place ? [{ ...place, message, source: rule, severity: isError ? "error" : "warning" }] : [],
  );
  return [...ofRemarks(trial.problems, file), ...findings];
}
