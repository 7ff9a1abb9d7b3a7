"""`cargo install --git URL` takes no package name. `scripts/check-package` runs the whole installation."""

import shutil

from support import PROJECT, run


def test_cargo_finds_the_one_package_with_a_binary(tmp_path):
    repository = shutil.copytree(PROJECT, tmp_path / "repository", ignore=shutil.ignore_patterns("target", ".git"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in [["init"], ["add", "."], [*identity, "commit", "-m", "All"]]:
        run("git", *command, cwd=repository)
    # It stops at the missing binary, once it has chosen the package.
    install = ["cargo", "install", "--locked", "--git", repository.as_uri(), "--root", tmp_path, "--bin", "absent"]
    said = run(*install, status=101, cwd=tmp_path).said
    assert "Installing spirv-rewrite v" in said and "no bin target named `absent`" in said
