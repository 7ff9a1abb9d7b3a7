"""Compiled rules and patterns, and the jobs on modules."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from . import _native, _options
from ._reports import Applied, Finding, Match, Variant

if TYPE_CHECKING:
    from typing_extensions import Buffer, Unpack

    Rules: TypeAlias = "str | os.PathLike[str] | Text"
    Values: TypeAlias = Mapping[int, float | str] | Mapping[str, float | str] | Mapping[int | str, float | str]
    Files: TypeAlias = Mapping[str, str | Buffer]


@dataclass(frozen=True)
class Text:
    """Rules in memory. Errors show the name, and a `use` takes it for the path of their file."""

    name: str
    text: str


class RuleWarning(UserWarning):
    """Rules have compiled, but seem to have a mistake, such as an option that nothing uses."""


class RuleSet:
    """Compiled rules, which any number of threads may use at once.

    Each of `rules` is a file, a directory, bundled rules such as "builtin:opt", or a `Text`. They run in that order.
    `files` offers files by name to `use`, in place of those on the disk. The other keywords hold for all calls, and
    each call may override them.
    """

    def __init__(self, *rules: Rules, files: Files | None = None, **settings: Unpack[_options.Settings]) -> None:
        self._rules = builder(rules, files).build(_options.native(settings))
        self._seed = settings.get("seed", 0)
        for warning in self._rules.warnings():
            warnings.warn(warning, RuleWarning, stacklevel=2)

    def apply(self, module: Buffer, **settings: Unpack[_options.Settings]) -> Applied:
        """Rewrites a module, as `rewrite apply --strict` does."""
        return self._rules.apply(as_bytes(module), _options.native(settings))

    def apply_pipeline(self, stages: Iterable[Buffer], **settings: Unpack[_options.Settings]) -> list[Applied]:
        """Rewrites the stages of one graphics pipeline, in any order, as `rewrite apply --pipeline --strict` does."""
        return self._rules.apply_pipeline([as_bytes(stage) for stage in stages], _options.native(settings))

    def prepare(self, module: Buffer, **settings: Unpack[_options.Settings]) -> Ubershader:
        """Prepares a module for `Ubershader.specialize`, which applies these rules to each variant."""
        return Ubershader(self._rules.prepare(as_bytes(module), _options.native(settings)))

    def check(self, module: Buffer, **settings: Unpack[_options.Settings]) -> list[Finding]:
        """What the `check` rules find in a module. An error among those raises nothing."""
        return self._rules.check(as_bytes(module), _options.native(settings))

    def fuzz(self, module: Buffer, steps: int = 300, **settings: Unpack[_options.Settings]) -> Variant:
        """Makes a variant by up to `steps` of the `mutate` rules, as `rewrite fuzz` does."""
        return self._rules.fuzz(as_bytes(module), _options.native(settings), settings.get("seed", self._seed), steps)


class Ubershader:
    """What `RuleSet.prepare` gives. Any number of threads may use it at once."""

    def __init__(self, prepared: _native.Ubershader) -> None:
        self._prepared = prepared

    def specialize(self, constants: Values | None = None, *, keep_others: bool = False) -> Applied:
        """Makes a variant, as `rewrite specialize` does. Each key is the SpecId or the name of a constant."""
        values = [(_options.text(key), _options.text(value)) for key, value in (constants or {}).items()]
        return self._prepared.specialize(values, keep_others)


class Pattern:
    """What stands before the `=>` of a rule, compiled. `rules` lend it their declarations, as in `rewrite find -r`."""

    def __init__(
        self, pattern: str, *rules: Rules, files: Files | None = None, **settings: Unpack[_options.Settings]
    ) -> None:
        self._pattern = builder(rules, files).pattern(pattern, _options.native(settings))

    def find(self, module: Buffer, **settings: Unpack[_options.Settings]) -> list[Match]:
        """Each instruction that matches, in the module's order."""
        return self._pattern.find(as_bytes(module), _options.native(settings))


def assemble(text: str, target_env: str | None = None) -> bytes:
    """The binary of assembly. Its version is that of `target_env`, else that of a `; Version:` comment, else 1.6."""
    return _native.assemble(text, target_env)


def disassemble(module: Buffer) -> str:
    """Assembly with numeric ids, which assembles back to the same bytes."""
    return _native.disassemble(as_bytes(module))


def hash_of(module: Buffer) -> str:
    """What `rewrite hash` shows, and what `input_hash()` is to rules."""
    return _native.hash(as_bytes(module))


def as_bytes(data: Buffer) -> bytes:
    if isinstance(data, bytes):
        return data
    if isinstance(data, str | os.PathLike):
        raise TypeError("a module is bytes: read a file with `Path.read_bytes`, and give text to `assemble`")
    # Another thread could change any other buffer while the GIL is released.
    return memoryview(data).tobytes()


def builder(rules: Iterable[Rules], files: Files | None) -> _native.Builder:
    made = _native.Builder()
    for each in rules:
        if isinstance(each, Text):
            made.text(each.name, each.text)
        else:
            made.path(os.fspath(each))
    for name, contents in (files or {}).items():
        made.file(name, contents.encode() if isinstance(contents, str) else as_bytes(contents))
    return made
