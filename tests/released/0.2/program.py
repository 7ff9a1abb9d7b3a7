"""A user's program for the Python package of release 0.2. Run in this folder, it prints `output.spvasm` as a binary."""

import sys
from pathlib import Path

from spirv_rewrite import ModuleError, Pattern, Refused, RuleError, RuleSet, Text, assemble, disassemble, hash_of


def raised(kind, call):
    try:
        call()
    except kind as error:
        return error
    raise AssertionError(f"no {kind}")


shader = assemble(Path("input.spvasm").read_text())
rules = RuleSet("forms.rules", options={"counters_at": [2, 1]}, strict=True)
assert rules.check(shader) == []

applied = rules.apply(shader, options={"offset": 8})
assert applied.fired["shift"] == 1 and applied.warnings[0].rule == "atomic"
assert applied.records[0].fields == {"name": "data", "binding": 8, "kind": "storage_buffer"}
assert hash_of(applied.module) != hash_of(shader)

refusal = raised(Refused, lambda: rules.apply(shader, options={"counters_at": (0, 0)}))
assert refusal.findings[0].message == "the binding is taken"
raised(ModuleError, lambda: rules.apply_pipeline([b""]))
assert raised(RuleError, lambda: RuleSet(Text("a.rules", "rule a: OpIAd => 0"))).problems[0].location.line == 1

pattern = Pattern("OpUDiv(_, $c) if $c == eight", Text("a.rules", "def eight = 8"))
assert pattern.find(shader)[0].bindings == {"$c": "8"}
variant = RuleSet("builtin:opt", target_env="vulkan1.0").prepare(shader).specialize({0: 4}, keep_others=False)
assert "OpUDiv" not in disassemble(variant.module)
assert '"steps"' in RuleSet("builtin:fuzz").fuzz(shader, steps=10, seed=1).log
sys.stdout.buffer.write(applied.module)
