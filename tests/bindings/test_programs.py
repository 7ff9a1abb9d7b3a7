"""Real programs under the layer, on lavapipe."""

import os
import struct
import subprocess
import sys
import time

import numpy
import pytest
from layered import complaints, layer
from support import HERE, blocks, rewrite, run

BROKEN = "rule broken: OpIAd(%a, %b) => %a"
POLYFILLS = "clamp_indices clamp_image_coordinates saturate_conversions define_builtins zero_workgroup_memory"
POLYFILLS += " scalarize_builtins replace_amd_extensions bound_loops"


def screenshot(dump):
    """Rows of red, green and blue, from the file in which Xvfb keeps its screen."""
    contents = dump.read_bytes()
    width, height = struct.unpack_from(">II", contents, 16)
    return numpy.frombuffer(contents[-4 * width * height :], "u1").reshape(height, width, 4)[..., 2::-1].astype(int)


def tints(picture):
    """The shares of the pixels that are clearly reddish, and bluish."""
    return [numpy.mean(picture[..., one] > picture[..., other] + 20) for one, other in [(0, 2), (2, 0)]]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def cube(screen, **variables):
    """A screenshot of vkcube as it turns, and the layer's complaints."""
    display, dump = screen
    environment = os.environ | {"DISPLAY": display} | {name: str(value) for name, value in variables.items()}
    wait_until(lambda: sum(tints(screenshot(dump))) == 0)
    with subprocess.Popen(["vkcube"], env=environment, stderr=subprocess.PIPE, text=True) as program:
        try:
            wait_until(lambda: program.poll() is not None or sum(tints(screenshot(dump))) > 0.05)
            picture, has_ended = screenshot(dump), program.poll() is not None
        finally:
            program.kill()
        said = program.stderr.read()
    assert not has_ended, said
    return picture, complaints(said)


def test_vkcube_draws_other_colours_with_a_rule_and_survives_a_broken_one(screen, tmp_path):
    (tmp_path / "swap.rules").write_text(blocks("layer.md", "rules")[0])
    (tmp_path / "broken.rules").write_text(BROKEN)
    for variables, is_red, errors in [
        ({}, False, 0),
        (layer(tmp_path / "swap.rules"), True, 0),
        (layer(tmp_path / "broken.rules"), False, 1),
    ]:
        picture, said = cube(screen, **variables)
        red, blue = tints(picture)
        assert (red > 0.03, blue > 0.03) == (is_red, not is_red)
        assert len(said) == errors and all("did you mean `OpIAdd`" in it for it in said)
    run("vkcube", "--c", 10, DISPLAY=screen[0], **layer(tmp_path / "broken.rules"))


def net(folder, **variables):
    # Where VK_DRIVER_FILES is set, ncnn would call that driver with no loader, and so with no layers.
    variables["VK_ADD_DRIVER_FILES"] = os.environ.get("VK_DRIVER_FILES", "")
    said = run(
        "env", "-u", "VK_DRIVER_FILES", sys.executable, HERE / "ncnn_net.py", folder / "results.npy", **variables
    ).said
    return numpy.load(folder / "results.npy"), complaints(said)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    results, _ = net(tmp_path_factory.mktemp("ncnn"))
    assert numpy.isfinite(results).all() and len(numpy.unique(results)) > 1000
    return results


@pytest.mark.parametrize(
    "rules, settings",
    [("builtin:opt", ""), ("builtin:polyfill", ";".join(f"{name}=true" for name in POLYFILLS.split()))],
    ids=["opt", "polyfills"],
)
def test_ncnn_gives_the_same_results_from_valid_shaders(rules, settings, expected, tmp_path):
    dump = tmp_path / "dump"
    results, said = net(tmp_path, **layer(rules, set=settings, dump=dump))
    assert all("` warns" in it for it in said) and numpy.array_equal(results, expected)
    run("spirv-val", "--target-env", "vulkan1.4", dump)
    pairs = [(it.with_name(it.name.replace(".rewritten", "")), it) for it in dump.glob("*.rewritten.spv")]
    assert sum(before.read_bytes() != after.read_bytes() for before, after in pairs) >= 20
    assert all(rewrite("hash", before).text.startswith(before.stem) for before, _ in pairs)


def test_ncnn_shows_a_wrong_rule_and_survives_a_broken_one(expected, tmp_path):
    (tmp_path / "wrong.rules").write_text("rule wrong: GLSL.Exp(%x) => GLSL.Exp2(%x)")
    results, said = net(tmp_path, **layer(tmp_path / "wrong.rules"))
    assert not said and not numpy.array_equal(results, expected)
    (tmp_path / "broken.rules").write_text(BROKEN)
    results, said = net(tmp_path, **layer(tmp_path / "broken.rules"))
    assert len(said) == 1 and numpy.array_equal(results, expected)


def test_ncnn_gives_the_same_results_from_specialised_shaders(expected, tmp_path):
    dump = tmp_path / "dump"
    results, said = net(tmp_path, **layer("", specialize=1, dump=dump))
    assert not said and numpy.allclose(results, expected, rtol=1e-5, atol=1e-7)
    run("spirv-val", "--target-env", "vulkan1.4", dump)
    variants = list(dump.glob("*.*.spv"))
    assert len(variants) >= 20 and not any("OpSpec" in run("spirv-dis", it).text for it in variants)
