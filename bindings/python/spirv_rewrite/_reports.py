"""What calls give and raise. The extension makes these, with their fields in this order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Location:
    """A line of a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int | None


@dataclass(frozen=True)
class Finding:
    """A match of a `check` rule, or one that a `rule` left undone."""

    rule: str
    is_error: bool
    message: str
    instruction: str
    position: int | None
    """How many instructions came before it in the input. None if a rule made it."""
    source: Location | None
    """Its place in the shader's source, if the module has line information."""


@dataclass(frozen=True)
class Problem:
    """One cause of an error."""

    message: str
    help: str | None
    location: Location | None
    """Its place in a rule file or in assembly text."""


@dataclass(frozen=True)
class Match:
    """An instruction that a pattern matches."""

    instruction: str
    position: int
    bindings: dict[str, str]
    """The value of each variable as text, by its name with the `%` or `$`."""
    source: Location | None = None
    """Its place in the shader's source, if the module has line information."""


@dataclass(frozen=True)
class Record:
    """What a rule has emitted."""

    name: str
    fields: dict[str, Any]
    """In the order of the declaration. Each is None, a bool, an int, a float, a str, or a list of those."""


@dataclass(frozen=True)
class Applied:
    """A rewritten module, with how often each rule fired."""

    module: bytes = field(repr=False)
    fired: dict[str, int]
    warnings: list[Finding]
    records: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class Variant:
    """A module that computes the same as its input, with the JSON that `rewrite replay` and `rewrite shrink` take."""

    module: bytes = field(repr=False)
    log: str = field(repr=False)


class Error(Exception):
    """A job could not be done. As a string it is what the command would print."""

    problems: list[Problem]
    """Each mistake by itself: all those in the rules, or else the one cause."""
    findings: list[Finding]
    """Those for which a module is refused, and the warnings beside them."""

    def __init__(self, message: str, problems: Sequence[Problem] = (), findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.problems = list(problems)
        self.findings = list(findings)


class RuleError(Error):
    """The rules can't be read or compiled, or one of them has failed or passed a limit."""


class OptionError(Error):
    """An option, a rule's name or the target environment is unknown, or a value doesn't suit its option."""


class ModuleError(Error):
    """The module can't be read."""


class Refused(Error):
    """The answer is no: a check has failed, or the rules can't do all that they say."""
