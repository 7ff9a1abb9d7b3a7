// A user's program for the npm package of release 0.2. Run in this folder, it prints `output.spvasm` as a binary.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { type Applied, assemble, disassemble, RewriteError, RuleSet } from "spirv-rewrite";

const shader: Uint8Array = assemble(readFileSync("input.spvasm", "utf8"));
const forms = { name: "forms.rules", text: readFileSync("forms.rules", "utf8") };
const rules = new RuleSet(forms, { options: { counters_at: [2, 1] }, strict: true });
assert.deepEqual([rules.warnings, rules.check(shader)], [[], []]);

const applied: Applied = rules.apply(shader, { options: { offset: 8 } });
assert.deepEqual([applied.fired.shift, applied.warnings[0]?.rule], [1, "atomic"]);
assert.deepEqual(applied.records, [
  { name: "descriptor", fields: { name: "data", binding: 8, kind: "storage_buffer" } },
]);

assert.throws(
  () => rules.apply(shader, { options: { counters_at: "[0, 0]" } }),
  (it) => it instanceof RewriteError && it.kind === "refused" && it.findings[0]?.message === "the binding is taken",
);
assert.throws(() => rules.applyPipeline([""]), { kind: "module" });
assert.throws(
  () =>
    new RuleSet(
      { name: "a.rules", text: 'use "b"\nrule a: OpIAd => eight' },
      { files: { "b.rules": "def eight = 8" } },
    ),
  (it) => it instanceof RewriteError && it.problems.length === 1 && it.problems[0]?.location?.line === 2,
);

const ubershader = new RuleSet(["builtin:opt"], { targetEnv: "vulkan1.0" }).prepare(shader);
assert.doesNotMatch(disassemble(ubershader.specialize({ 0: 4 }, { keepOthers: false }).module), /OpUDiv/);
ubershader.free();
rules.free();
process.stdout.write(applied.module);
