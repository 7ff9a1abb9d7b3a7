"""The wheel, as installed in a fresh environment."""

import array
import hashlib
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spirv_rewrite
from spirv_rewrite import Location, Pattern, RuleSet, Text, assemble, disassemble, hash_of
from support import BLUR, DIST, PROJECT, applied, blocks, glslang, rewrite, run

SHADER = assemble(BLUR.read_text())
COMMAND = Path(sys.executable).with_name("rewrite")
TRUNCATE = Text("truncate.rules", "rule truncate: OpReturn => OpKill()")
HALF_DONE = Text("half.rules", "rule half: OpUDiv(%x, $c) => OpShiftRightLogical(%x, [8 => 3][$c])")


def test_the_wheel_is_abi3_and_has_the_version_of_the_command():
    assert [wheel.name.split("-")[2:4] for wheel in (DIST / "wheels").iterdir()] == [["cp310", "abi3"]]
    assert rewrite("--version").text == f"rewrite {spirv_rewrite.__version__}\n"


def test_any_buffer_gives_the_bytes_of_the_command():
    rules, expected = RuleSet("builtin:opt"), applied("builtin:opt", BLUR)
    swapped = array.array("I", SHADER)
    swapped.byteswap()
    for module in [SHADER, bytearray(SHADER), memoryview(SHADER), swapped, BLUR.read_bytes()]:
        result = rules.apply(module).module
        assert type(result) is bytes and result == expected
        assert hash_of(module) == hashlib.sha256(SHADER).hexdigest()[:16]
    for wrong in [BLUR.read_text(), BLUR, None, 8]:
        with pytest.raises(TypeError):
            rules.apply(wrong)


def test_assembly_agrees_with_the_khronos_tools(tmp_path):
    run("spirv-as", "--preserve-numeric-ids", "--target-env", "vulkan1.1", BLUR, "-o", tmp_path / "a.spv")
    theirs = (tmp_path / "a.spv").read_bytes()
    assert assemble(disassemble(theirs)) == theirs
    assert assemble(run("spirv-dis", "--raw-id", tmp_path / "a.spv").text, "vulkan1.1")[20:] == theirs[20:]


def test_calls_are_strict_unless_told_otherwise():
    with pytest.raises(spirv_rewrite.Refused, match="left a match alone") as refusal:
        RuleSet(HALF_DONE).apply(SHADER)
    assert [(it.rule, it.is_error) for it in refusal.value.findings] == [("half", True)]
    assert not RuleSet(HALF_DONE).apply(SHADER, strict=False).warnings[0].is_error
    assert RuleSet(HALF_DONE, strict=False).apply(SHADER).module == SHADER


def test_a_rule_that_breaks_the_module_is_refused_unless_checks_are_off():
    rules = RuleSet(TRUNCATE)
    with pytest.raises(spirv_rewrite.Refused, match="`truncate` made the module invalid"):
        rules.apply(SHADER)
    assert not rules.apply(SHADER, strict=False).warnings[0].is_error
    assert not rules.apply(SHADER, check=False).warnings


def test_values_of_python_become_options():
    path = PROJECT / "examples/remap_bindings"
    expected = applied(path, BLUR, "--set", "bindings=[(0, 1) => (3, 40)]")
    assert RuleSet(path).apply(SHADER, options={"bindings": {(0, 1): (3, 40)}}).module == expected != SHADER

    echo = """option text: string = "" option items: list = [] option x: float = 0.0
        check echo: OpMemoryModel => warning "{text}|{items[0]}|{items[1]}|{items[2]}|{x}" """
    awkward = 'a "b" {c} \\n\n'
    options = {"text": awkward, "items": [awkward, True, -3], "x": 1e-7}
    text, item, truth, number, x = RuleSet(Text("a", echo)).check(SHADER, options=options)[0].message.split("|")
    assert (text, item, truth, number, float(x)) == (awkward, awkward, "true", "-3", 1e-7)


def test_rules_use_files_in_memory(tmp_path):
    library = """OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        OpDecorate %f LinkageAttributes "flip" Export
        %u32 = OpTypeInt 32 0 %signature = OpTypeFunction %u32 %u32
        %f = OpFunction %u32 None %signature %x = OpFunctionParameter %u32
        %start = OpLabel %y = OpBitReverse %u32 %x OpReturnValue %y OpFunctionEnd"""
    rules = Text("game/a.rules", 'use "../lib/b" use "c.spv" rule flipped: OpUDiv(%x, $c) if $c == four => flip(%x)')
    files = {"lib/b.rules": "def four = 4", "game/c.spv": assemble(library, "vulkan1.0")}
    (tmp_path / "a.spv").write_bytes(RuleSet(rules, files=files).apply(SHADER).module)
    run("spirv-val", tmp_path / "a.spv")
    assert len(Pattern("OpBitReverse").find((tmp_path / "a.spv").read_bytes())) == 1


def test_findings_have_their_source_lines(tmp_path):
    module = glslang(BLUR.with_suffix(".comp").read_text(), tmp_path / "blur.comp.spv", "vulkan1.0", "-g").read_bytes()
    (finding,) = RuleSet(Text("a", 'check slow: OpSMod => error "slow"')).check(module)
    assert finding.source == Location(str(tmp_path / "blur.comp"), 12, None)
    assert [it.position for it in Pattern("OpSMod").find(module)] == [finding.position]


def test_a_variant_is_that_of_the_command(tmp_path):
    rewrite("fuzz", BLUR, "--seed", 3, "--steps", 40, "-o", tmp_path / "v.spv")
    variant = RuleSet("builtin:fuzz").fuzz(SHADER, 40, seed=3)
    assert variant == RuleSet("builtin:fuzz", seed=3).fuzz(SHADER, 40) and variant.module != SHADER
    (tmp_path / "log").write_text(variant.log)
    assert rewrite("replay", tmp_path / "log", BLUR, "-o", "-").stdout == variant.module


@pytest.mark.parametrize(
    "error, words, job",
    [
        (spirv_rewrite.RuleError, "no such file", lambda: RuleSet("absent.rules")),
        (spirv_rewrite.RuleError, "did you mean `OpIAdd`", lambda: Pattern("OpIAd")),
        (spirv_rewrite.OptionError, "no option `fast_maths`", lambda: RuleSet(options={"fast_maths": True})),
        (spirv_rewrite.OptionError, "vulkan9", lambda: RuleSet().apply(SHADER, target_env="vulkan9")),
        (spirv_rewrite.OptionError, "absent", lambda: RuleSet(HALF_DONE).apply(SHADER, only="absent")),
        (spirv_rewrite.ModuleError, "cut short", lambda: RuleSet().apply(SHADER[:-2])),
        (spirv_rewrite.ModuleError, "GLSL", lambda: disassemble(BLUR.with_suffix(".comp").read_bytes())),
        (spirv_rewrite.ModuleError, "Shadr", lambda: assemble("OpCapability Shadr")),
        (spirv_rewrite.Refused, "`half`", lambda: RuleSet(HALF_DONE).apply(SHADER)),
    ],
)
def test_errors_carry_their_diagnostics_between_processes(error, words, job):
    with pytest.raises(error, match=words) as raised:
        job()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert type(copy) is error and str(copy) == str(raised.value) and copy.findings == raised.value.findings
    assert copy.problems == raised.value.problems != []


def test_mistakes_are_not_passed_over():
    with pytest.warns(spirv_rewrite.RuleWarning, match="a.rules:1:"):
        RuleSet(Text("a.rules", "option unused: int = 0"))
    with pytest.raises(TypeError, match="fast_math"):
        RuleSet().apply(SHADER, fast_math=True)
    with pytest.raises(ValueError, match="names no rule"):
        RuleSet(HALF_DONE).apply(SHADER, only=[])
    with pytest.raises(TypeError, match="NoneType"):
        RuleSet(options={"fast_math": None})


def test_threads_share_a_rule_set():
    rules = RuleSet("builtin:")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: rules.apply(SHADER).module, range(200))) == {applied("builtin:", BLUR)}


def test_work_releases_the_gil(tmp_path):
    """Opening a pipe waits for its other end, which another thread opens only if it gets the GIL."""
    script = """if True:
        import os, sys, threading, spirv_rewrite
        os.mkfifo("pipe.rules")
        rules = []
        thread = threading.Thread(target=lambda: rules.append(spirv_rewrite.RuleSet("pipe.rules")))
        thread.start()
        with open("pipe.rules", "w") as pipe:
            pipe.write("def a = 1")
        thread.join()
        assert rules"""
    run("timeout", 60, sys.executable, "-c", script, cwd=tmp_path)

    # With no switches by time, a thread that waits for the GIL gets it only from a call that releases it.
    rules, is_released, gate, interval = (
        RuleSet("builtin:opt"),
        threading.Event(),
        threading.Lock(),
        sys.getswitchinterval(),
    )
    gate.acquire()
    threading.Thread(target=lambda: (gate.acquire(), is_released.set())).start()
    sys.setswitchinterval(1000)
    try:
        gate.release()
        assert any(rules.apply(SHADER) and is_released.is_set() for _ in range(20_000))
    finally:
        sys.setswitchinterval(interval)


def test_the_wheel_has_the_command(tmp_path):
    assert run(COMMAND, "apply", "builtin:opt", BLUR, "-o", "-").stdout == applied("builtin:opt", BLUR)
    assert run(sys.executable, "-m", "spirv_rewrite", "--help").text == rewrite("--help").text
    run(COMMAND, "find", "OpFDiv", BLUR, status=1)
    run(COMMAND, "absent", status=2)
    odd = tmp_path / "caf\udce9.spv"
    odd.write_bytes(SHADER)
    assert run(COMMAND, "hash", odd).text.startswith(hash_of(SHADER))


def test_an_interrupt_ends_the_command():
    # A job in the background would inherit that it ignores them.
    command = ["env", "--default-signal=INT", COMMAND, "lsp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        request = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}'
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(request), request))
        server.stdin.flush()
        assert server.stdout.readline().startswith(b"Content-Length")
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT


def test_the_types_are_right(tmp_path):
    run(sys.executable, "-m", "mypy.stubtest", "spirv_rewrite._native", cwd=tmp_path)
    lines = [line[4:] for block in blocks("python.md", "pycon") for line in block.splitlines() if line[:3] in ">>>..."]
    (tmp_path / "user.py").write_text("\n".join([*lines, "rules.apply(shader, strict='no')"]))
    errors = run(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, status=1).text
    assert errors.count("error:") == 1 and '"strict"' in errors


def test_records_and_pipelines(tmp_path):
    declared = "#version 450\nlayout(location = 0) {0} vec4 unread; layout(location = 1) {0} vec4 tint;\n"
    vertex = declared.format("out") + "void main() { unread = tint = vec4(1); }"
    fragment = declared.format("in") + "layout(location = 0) out vec4 colour; void main() { colour = tint; }"
    stages = [
        glslang(fragment, tmp_path / "a.frag.spv").read_bytes(),
        glslang(vertex, tmp_path / "a.vert.spv").read_bytes(),
    ]
    last, first = RuleSet("builtin:patch/prune_varyings", "builtin:patch/reflect").apply_pipeline(stages)
    tint = {"name": "tint", "location": 1, "component": None, "built_in": None, "type": "v4f32"}
    assert [it.fields for it in last.records if it.fields.get("class") == "Input"] == [{"class": "Input", **tint}]
    assert [it.fields for it in first.records if it.name == "varying"] == [{"class": "Output", **tint}]
    with pytest.raises(spirv_rewrite.ModuleError):
        RuleSet("builtin:opt").apply_pipeline([stages[0], stages[0]])

    rules = Text("a.rules", "record r(x: any) rule a: OpMemoryModel => { r([-1, 0xffffffffffffffff, 0.5, true]); }")
    assert RuleSet(rules).apply(SHADER).records == [spirv_rewrite.Record("r", {"x": [-1, 2**64 - 1, 0.5, True]})]


def test_threads_make_the_variants_that_the_command_does(tmp_path):
    source = PROJECT / "examples/freeze_constants/shader.spvasm"
    settings = [{0: flag, 1: mode} for flag in [False, True] for mode in range(3)]
    (tmp_path / "list").write_text("".join(f"0={int(it[0])} 1={it[1]}\n" for it in settings))
    rewrite("specialize", source, "--variants", tmp_path / "list", "-o", tmp_path)
    ubershader = RuleSet("builtin:opt").prepare(source.read_bytes())
    with ThreadPoolExecutor(4) as pool:
        variants = [it.module for it in pool.map(ubershader.specialize, settings)]
    assert variants == [(tmp_path / f"shader.{n}.spv").read_bytes() for n in range(6)] and len(set(variants)) > 2
    assert "SpecId 1" in disassemble(ubershader.specialize({0: True}, keep_others=True).module)
    with pytest.raises(spirv_rewrite.OptionError, match="is a boolean"):
        ubershader.specialize({0: 0.5})


def test_the_command_of_the_wheel_can_start_itself():
    said = subprocess.run([COMMAND, "stats", BLUR], capture_output=True, text=True, check=False)
    assert "1 of 1 module compiled" in said.stdout or "GPU with VK_KHR_pipeline" in said.stderr
