"""The C library and the C++ header, built against as a user would."""

import re

import pytest
from support import BLUR, DIST, HERE, PROJECT, SANITIZERS, applied, build, glslang, package_flags, rewrite, run

VALGRIND = ["valgrind", "--quiet", "--error-exitcode=9", "--leak-check=full", "--show-possibly-lost=no"]
VALGRIND += ["--errors-for-leak-kinds=definite,indirect"]
SHIFT = "option offset: int = 0 rule shift: OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + offset)"


def check_examples(programs, is_shared, folder, runner=()):
    output = folder / "out.spv"
    for name in ["patch", "shift"]:
        assert ("libspirv_rewrite.so.0" in run("ldd", programs / name).text) == is_shared
        assert re.search(r"GNU_STACK.* RW ", run("readelf", "-lW", programs / name).text), "the stack is executable"
    assert "divide_by_shifting fired 1" in run(*runner, programs / "patch", "builtin:", BLUR, output).text
    assert output.read_bytes() == applied("builtin:", BLUR)
    run(*runner, programs / "shift", BLUR, 5, output)
    (folder / "shift.rules").write_text(SHIFT)
    assert output.read_bytes() == applied(folder / "shift.rules", BLUR, "-r", "builtin:opt", "--set", "offset=5")
    assert "did you mean `builtin:opt`" in run(*runner, programs / "patch", "builtin:opts", BLUR, output, status=1).said
    assert "takes an integer" in run(*runner, programs / "shift", BLUR, "five", output, status=1).said


@pytest.mark.parametrize("package", ["spirv-rewrite", "spirv-rewrite-static"])
def test_the_examples_build_by_pkg_config(package, workshop):
    for name in ["patch.c", "shift.cpp"]:
        source = workshop / "examples/embedding" / name
        build(source, workshop / source.stem, *SANITIZERS, *package_flags(package))
    check_examples(workshop, package == "spirv-rewrite", workshop)


@pytest.mark.parametrize("is_shared, generator", [(False, "Unix Makefiles"), (True, "Ninja")])
def test_the_examples_build_by_cmake(is_shared, generator, workshop):
    sources, folder = (workshop / "examples").rename(workshop / "my project"), workshop / "my build"
    settings = [f"-DCMAKE_PREFIX_PATH={DIST}", f"-DBUILD_SHARED_LIBS={is_shared}"]
    run("cmake", "-G", generator, "-S", sources / "embedding", "-B", folder, *settings)
    assert "Rewriting blur.spv" in run("cmake", "--build", folder).text
    check_examples(folder, is_shared, workshop, VALGRIND)

    def is_current():
        expected = applied(sources / "cmake/shift.rules", BLUR, "-r", "builtin:opt", "--set", "fast_math=true")
        return (folder / "patched/blur.spv").read_bytes() == expected

    assert is_current() and "Rewriting" not in run("cmake", "--build", folder).text
    (sources / "cmake/layout.rules").write_text("def first_binding = 40")
    assert not is_current()
    run("cmake", "--build", folder)
    assert is_current()


def test_the_cmake_function_is_strict_and_takes_generated_shaders(tmp_path):
    (tmp_path / "half.rules").write_text("rule half: OpUDiv(%x, $c) => OpShiftRightLogical(%x, [8 => 3][$c])")

    def attempt(arguments):
        (tmp_path / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.21)
            project(shaders NONE)
            find_package(spirv-rewrite REQUIRED)
            find_package(spirv-rewrite REQUIRED)
            set(made ${{CMAKE_BINARY_DIR}}/blur.comp.spv)
            add_custom_command(OUTPUT ${{made}} COMMAND glslang -V {BLUR.with_suffix(".comp")} -o ${{made}})
            spirv_rewrite_shaders(fixed RULES half.rules SHADERS ${{made}} OUTPUTS all {arguments})
            message(STATUS "made ${{all}}")
        """)
        return ["cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={DIST}"]

    output = tmp_path / "build/fixed.shaders/blur.comp.spv"
    assert f"made {output}" in run(*attempt("")).text
    assert "left a match alone" in run("cmake", "--build", tmp_path / "build", status=2).said and not output.exists()
    run(*attempt("NOT_STRICT TARGET_ENV vulkan1.1 FLAGS --validate"))
    run("cmake", "--build", tmp_path / "build")
    run("spirv-val", output)
    assert "would overwrite" in run(*attempt("OUTPUT_DIRECTORY ."), status=1).said


def test_the_libraries_export_only_their_interfaces():
    def exported(library, flag="-D"):
        return set(re.findall(r" \w (\w+)", run("nm", flag, "--defined-only", DIST / "lib" / library).text))

    declared = set(re.findall(r"(spirv_rewrite_\w+)\(", (DIST / "include/spirv_rewrite.h").read_text()))
    assert exported("libspirv_rewrite.so") == exported("libspirv_rewrite.a", "-g") == declared
    assert exported("libVkLayer_SPIRV_rewrite.so") == {"vkNegotiateLoaderLayerInterfaceVersion"}


def test_each_function_does_its_job_and_refuses_bad_arguments(tmp_path):
    program = build(HERE / "interface.c", tmp_path / "interface", "-g", *package_flags("spirv-rewrite"))
    assert run(*VALGRIND, program).text == rewrite("--version").text


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    sources = [*(PROJECT / "tests/shaders").iterdir(), BLUR.with_suffix(".comp")]
    compiled = [glslang(source.read_text(), folder / f"{source.name}.spv", "vulkan1.1") for source in sources]
    for module in compiled:
        module.with_suffix(".expected").write_bytes(applied("builtin:", module))
    return compiled


def test_eight_threads_and_damaged_modules_are_clean_under_address_sanitizer(modules, tmp_path):
    program = build(HERE / "stress.cpp", tmp_path / "stress", *SANITIZERS, *package_flags("spirv-rewrite-static"))
    taken, refused = map(int, run(program, 10_000, *modules).text.split())
    assert taken + refused == 10_000 and min(taken, refused) > 1000


def test_they_are_clean_under_valgrind(modules, tmp_path):
    """AddressSanitizer sees the library's allocations, and only valgrind sees its loads and stores."""
    program = build(HERE / "stress.cpp", tmp_path / "stress", "-g", *package_flags("spirv-rewrite"))
    assert sum(map(int, run(*VALGRIND, program, 400, *modules).text.split())) == 400


def test_the_deepest_work_fits_the_stack_of_a_fiber(tmp_path):
    program = build(HERE / "fiber.cpp", tmp_path / "fiber", *package_flags("spirv-rewrite"))
    used = [int(line.split()[0]) for line in run(program, BLUR).text.splitlines()]
    assert len(used) >= 8 and max(used) < 384 << 10
