"""Programs that were written for a release keep working. Never change the files of `tests/released`."""

import sys

import pytest
from support import PROJECT, SANITIZERS, applied, build, package_flags, run

RELEASE = PROJECT / "tests/released/0.2"


def expect_the_stored_output(*command):
    assert run(*command, cwd=RELEASE).stdout == applied("/dev/null", RELEASE / "output.spvasm")


@pytest.mark.parametrize("name, headers", [("c", []), ("c", ["-I", RELEASE / "include"]), ("cpp", [])])
def test_programs_in_c_and_cpp(name, headers, tmp_path):
    flags = [*headers, *SANITIZERS, *package_flags("spirv-rewrite")]
    expect_the_stored_output(build(RELEASE / f"program.{name}", tmp_path / "program", *flags))


def test_the_program_in_python():
    expect_the_stored_output(sys.executable, "program.py")
