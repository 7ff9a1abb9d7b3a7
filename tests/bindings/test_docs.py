"""The examples in the pages on the bindings run as shown."""

import doctest
import os

import pytest
from support import DIST, PROJECT, blocks, run


@pytest.mark.parametrize("page", ["c.md", "python.md", "layer.md"])
def test_shell_commands_succeed(page, workshop, screen):
    for block in blocks(page, "rules"):
        if block.startswith("// "):
            (workshop / block.split()[1]).write_text(block)
    script = "\n".join(blocks(page, "sh"))
    assert script
    path = f"{DIST}/bin:{os.environ['PATH']}"
    done = run("bash", "-euc", script, cwd=workshop, PREFIX=DIST, PATH=path, DISPLAY=screen[0])
    assert "VK_LAYER_SPIRV_rewrite:" not in done.said


@pytest.mark.parametrize("language, file", [("c", "patch.c"), ("cpp", "shift.cpp"), ("cmake", "CMakeLists.txt")])
def test_excerpts_are_from_the_examples(language, file):
    excerpts = blocks("c.md", language)
    assert excerpts and all(it in (PROJECT / "examples/embedding" / file).read_text() for it in excerpts)


def test_python_prints_what_is_shown(workshop, monkeypatch):
    monkeypatch.chdir(workshop)
    outcome = doctest.testfile(str(PROJECT / "docs/python.md"), module_relative=False)
    assert outcome.attempted and not outcome.failed
