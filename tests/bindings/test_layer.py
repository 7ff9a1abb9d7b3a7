"""The layer, under a program of our own on lavapipe. Khronos's validation layer judges what it passes down."""

import os
import re
from pathlib import Path

import pytest
from layered import complaints, layer
from spirv_rewrite import RuleSet, hash_of
from support import HERE, PROJECT, applied, build, glslang, rewrite, run

COMPUTE = "#version 450\nlayout(binding = 0) buffer Data {{ uint x; }};\nvoid main() {{ x = x + {}u; }}"
OTHER_STAGE = "#version 460\nlayout(binding = 0) readonly buffer Data { uint x; };\nvoid main() { uint y = x + 3u; }"
MULTIPLY = "rule multiply: OpIAdd(%a, %b) => OpIMul(%a, %b)"
REBIND = "rule rebind: OpDecorate(%v, Binding, _) => OpDecorate(%v, Binding, {})"
RENAME = ["-e", "other", "--source-entrypoint", "main"]
ORIGINAL, MULTIPLIED = ["23 50", "24 50"], ["60 50", "80 50"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    flags = [f"-L{folder}" for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    flags += ["-isystem", os.environ.get("VULKAN_HEADERS", "/usr/local/include"), "-l:libvulkan.so.1"]
    # The driver and the validation layer may need a newer one than the system's.
    flags += ["-static-libstdc++"]
    return build(HERE / "vulkan_program.cpp", tmp_path_factory.mktemp("vulkan") / "program", *flags)


@pytest.fixture(scope="module")
def shaders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shaders")
    return [glslang(COMPUTE.format(n), folder / f"{n}.comp.spv") for n in [3, 4]]


@pytest.fixture
def attempt(program, shaders, tmp_path):
    """Gives what each shader has computed, and the layer's complaints."""

    def attempt(rules, way="module", minor_version=4, feature="none", modules=shaders, **settings):
        (tmp_path / "my.rules").write_text(rules)
        variables = layer(" my.rules ;", ["VK_LAYER_KHRONOS_validation"], **settings)
        (tmp_path / "driver").mkdir(exist_ok=True)
        done = run(
            program, way, minor_version, feature, *modules, cwd=tmp_path, MESA_SPIRV_DUMP_PATH="driver", **variables
        )
        assert "Validation" not in done.text + done.said, done.text + done.said
        return done.text.splitlines(), complaints(done.said)

    return attempt


def test_it_is_off_unless_asked_for(program, shaders):
    variables = layer("absent.rules") | {"VK_INSTANCE_LAYERS": ""}
    done = run(program, "module", 0, "none", *shaders, **variables)
    assert done.text.splitlines() == ORIGINAL and not done.said


def test_the_settings_of_a_release_keep_working(program, shaders):
    release = PROJECT / "tests/released/0.2"
    variables = layer() | dict(line.split("=", 1) for line in (release / "layer.txt").read_text().splitlines())
    done = run(program, "module", 4, "none", *shaders, cwd=release, **variables)
    assert done.text.splitlines() == ["120 50", "160 50"] and "multiply" in done.said


def test_the_validation_layer_sees_what_ours_passes_down(attempt):
    with pytest.raises(AssertionError, match="Validation Error"):
        attempt("rule stray: %t = OpTypeVoid => { OpDecorate(%t, Location, 0); }", no_check="1")


@pytest.mark.parametrize("way", ["module", "inline", "object"])
def test_compute_shaders_run_as_rewritten(attempt, way):
    assert attempt("", way) == (ORIGINAL, [])
    assert attempt(MULTIPLY, way) == (MULTIPLIED, [])


@pytest.mark.parametrize(
    "way, stage", [("graphics", "vert"), ("library", "frag"), ("rays", "rgen"), ("deferred", "rgen")]
)
def test_the_driver_gets_other_stages_as_rewritten(attempt, way, stage, tmp_path):
    source = OTHER_STAGE.replace("\n", "\n#extension GL_EXT_ray_tracing : require\n", stage == "rgen")
    module = glslang(source, tmp_path / f"a.{stage}.spv", "vulkan1.2")
    assert attempt(MULTIPLY, way, modules=[module]) == ([], [])
    compiled = {file.read_bytes() for file in (tmp_path / "driver").iterdir()}
    assert applied(tmp_path / "my.rules", module) in compiled and module.read_bytes() not in compiled


def test_a_fix_can_be_for_one_shader(attempt, shaders, tmp_path):
    first, second = (rewrite("hash", shader).text.split()[0] for shader in shaders)
    rules = 'option it: string = "" ' + MULTIPLY.replace("=>", "if input_hash() == it =>")
    assert attempt(rules, set=f"it={second}", dump="made/dump", log="log") == ([ORIGINAL[0], MULTIPLIED[1]], [])
    assert {file.name: file.read_bytes() for file in (tmp_path / "made/dump").iterdir()} == {
        f"{first}.spv": shaders[0].read_bytes(),
        f"{first}.rewritten.spv": shaders[0].read_bytes(),
        f"{second}.spv": shaders[1].read_bytes(),
        f"{second}.rewritten.spv": applied(tmp_path / "my.rules", shaders[1], "--set", f"it={second}"),
    }
    lines = (tmp_path / "log").read_text().splitlines()
    assert f"{first}: no rule fired" in lines and f"{second}: 1 multiply" in lines


@pytest.mark.parametrize("minor_version", [0, 1, 2, 3, 4])
def test_the_environment_is_that_of_the_program(attempt, minor_version):
    rules = MULTIPLY.replace("=>", f'if targets("vulkan1.{minor_version}") =>')
    assert attempt(rules, minor_version=minor_version) == (MULTIPLIED, [])


@pytest.mark.parametrize("way", ["module", "inline", "object"])
@pytest.mark.parametrize(
    "rules, words",
    [
        ("rule broken: OpIAd(%a, %b) => %a", "my.rules:1:14"),
        (MULTIPLY + ' check no: OpIMul => error "never"', "never"),
        (MULTIPLY + " rule half: OpIMul(%a, $c) => OpIMul(%a, [1 => 2][$c])", "left a match alone"),
        ("def f($n) = f($n + 1) rule endless: OpIAdd(%x, _) if f(0) => %x", "recurses deeper"),
        ('rule rename: OpEntryPoint($m, %f, _, %all..) => OpEntryPoint($m, %f, "other", %all..)', "entry point `main`"),
        ("rule stop: OpReturn => OpKill()", "`stop` made the module invalid"),
        (REBIND.format(7), "a storage buffer at set 0, binding 7"),
        (REBIND.format(2), "a storage buffer at set 0, binding 2"),
    ],
)
def test_it_says_why_once_and_passes_the_original_on(attempt, shaders, way, rules, words, tmp_path):
    results, said = attempt(rules, way, log="log")
    assert results == ORIGINAL and len(said) == 1 and words in said[0]
    logged = (tmp_path / "log").read_text()
    assert all(f"{hash_of(it.read_bytes())}: the original is passed on" in logged for it in shaders)


@pytest.mark.parametrize("way", ["module", "inline", "object"])
def test_a_descriptor_that_the_layout_has_can_be_used(attempt, way):
    assert attempt(REBIND.format(1), way) == (["20 53", "20 54"], [])


@pytest.mark.parametrize("way", ["module", "inline", "object"])
def test_each_entry_point_is_held_to_its_own_layout(attempt, shaders, way, tmp_path):
    other = glslang(
        COMPUTE.format(1).replace("binding = 0", "binding = 7"), tmp_path / "b.comp.spv", "vulkan1.0", *RENAME
    )
    run("spirv-link", "--target-env", "vulkan1.0", shaders[0], other, "-o", tmp_path / "both.spv")
    move = MULTIPLY + " rule move: OpDecorate(%v, Binding, {}) => OpDecorate(%v, Binding, {})"
    results, said = attempt(move.format(0, 7), way, modules=[tmp_path / "both.spv"])
    assert results == ORIGINAL[:1] and "binding 7" in said[0]
    assert attempt(move.format(7, 8), way, modules=[tmp_path / "both.spv"]) == (MULTIPLIED[:1], [])


@pytest.mark.parametrize(
    "rewritten, need, lacking, having",
    [
        ("OpUConvert<u32>(OpIMul(OpUConvert<u64>(%a), OpUConvert<u64>(%b)))", "Int64", (0, "none"), (0, "int64")),
        (
            "OpConvertFToU<u32>(OpFMul(OpConvertUToF<f16>(%a), OpConvertUToF(%b)))",
            "Float16",
            (2, "int64"),
            (2, "float16"),
        ),
        ("OpIMul(%a, OpGroupNonUniformUMax(3, Reduce, %b))", "passed on", (0, "none"), (1, "none")),
    ],
)
def test_a_result_needs_what_the_device_was_created_with(attempt, rewritten, need, lacking, having):
    rules = "rule newer: OpMemoryModel => raise_version(1.3) " * ("Group" in rewritten)
    rules += f"rule wide: OpIAdd(%a, %b) => {rewritten}"
    results, said = attempt(rules, "module", *lacking)
    assert results == ORIGINAL and len(said) == 1 and need in said[0]
    assert attempt(rules, "module", *having) == (MULTIPLIED, [])


def test_a_feature_with_no_capability_counts_too(attempt, tmp_path):
    module = glslang(OTHER_STAGE.replace("readonly", ""), tmp_path / "a.frag.spv", "vulkan1.2")
    rules = "rule store: OpLoad(%pointer = OpAccessChain) => after { OpStore(%pointer, 1); }"
    assert attempt(rules, "library", feature="stores", modules=[module]) == ([], [])
    module = glslang(OTHER_STAGE, tmp_path / "a.frag.spv", "vulkan1.2")
    assert "fragmentStoresAndAtomics" in attempt(rules, "library", modules=[module])[1][0]


def test_bad_settings_cost_only_what_they_are_for(attempt):
    results, said = attempt(MULTIPLY, dump="my.rules/dump", log="absent/log")
    assert results == MULTIPLIED and [it.split(" `")[0] for it in said] == [
        "can't write the log",
        "can't dump shaders to",
    ]
    assert attempt(MULTIPLY, log="/dev/full")[0] == MULTIPLIED
    for setting, words in [("fast_math", "NAME=VALUE"), ("fast=true", "no option `fast`")]:
        results, said = attempt(MULTIPLY, set=setting)
        assert results == ORIGINAL and len(said) == 1 and words in said[0]


def test_needs_are_named_as_the_registry_names_them(tmp_path):
    source = (HERE / "needs.comp").read_text()
    module = glslang(source, tmp_path / "a.comp.spv", "vulkan1.3").read_bytes()
    sources = Path(PROJECT / "bindings/layer/src")
    findings = RuleSet(sources / "needs.rules").check(module)
    (main,) = (it.position for it in findings if it.rule == "entry_point")
    needs = {it.message.removesuffix(f" for {main}") for it in findings if not it.message.endswith(" for ")}
    stated = set(re.findall(r"// needs (.*)", source))
    assert {it for it in needs if not it.startswith(("device capability", "device extension"))} == stated
    table = (sources / "vulkan.txt").read_text()
    for _, kind, name in (it.split() for it in needs if it.startswith("device") and "subgroupSupported" not in it):
        row = rf"^struct .* {name}\b" if kind in ["feature", "property"] else rf"^{kind} {name} "
        assert re.search(row, table, re.MULTILINE)
