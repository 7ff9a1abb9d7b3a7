"""Running what `scripts/dist` has built, and the oracles. `scripts/test-bindings` sets them up."""

import os
import re
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
PROJECT = HERE.parent.parent
DIST = Path(os.environ["REWRITE_DIST"])
BLUR = PROJECT / "examples/blur/blur.spvasm"
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZERS = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run(*command, status=0, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, cwd=cwd, env=environment, timeout=600, check=False
    )
    done.text, done.said = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    assert done.returncode == status, f"{command} gave {done.returncode}:\n{done.text}\n{done.said}"
    return done


def rewrite(*arguments, **keywords):
    return run(DIST / "bin/rewrite", *arguments, **keywords)


def applied(rules, module, *flags):
    """What the command makes of a module."""
    return rewrite("apply", rules, module, "--strict", "-o", "-", *flags).stdout


def package_flags(package):
    flags = run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=DIST / "lib/pkgconfig").text
    return [*shlex.split(flags), f"-Wl,-rpath,{DIST}/lib"]


def build(source, program, *flags):
    compiler = ["cc", "-std=c99"] if source.suffix == ".c" else ["c++", "-std=c++17", "-fno-exceptions", "-fno-rtti"]
    run(*compiler, *WARNINGS, source, "-o", program, *flags)
    return program


def glslang(source, output, environment="vulkan1.0", *flags):
    """Compiles GLSL. The stage is the extension before `.spv` in the name of the output."""
    output.with_suffix("").write_text(source)
    run("glslang", "-V", "--target-env", environment, *flags, output.with_suffix(""), "-o", output)
    return output


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (PROJECT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
