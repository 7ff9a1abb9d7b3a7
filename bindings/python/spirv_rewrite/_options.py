"""Options, from Python's values to the text that `--set` takes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from . import _native

Value: TypeAlias = bool | int | float | str | Sequence["Value"] | Mapping[Any, "Value"]

ESCAPES = str.maketrans({character: "\\" + character for character in '\\"{}'})


class Settings(TypedDict, total=False):
    """The keyword arguments that say how rules are run."""

    options: Mapping[str, Value]
    """Options of the rules, as `--set`. A string is taken as the command would take it."""
    only: str | Iterable[str]
    """The names of the only rules to use, as `--only`."""
    target_env: str
    """Such as "vulkan1.3", as `--target-env`."""
    strict: bool
    """Refuses a module in which a rule leaves a match alone, never settles or breaks validity. It is on by default."""
    check: bool
    """Checks what rules that aren't bundled have changed. It is on by default; `False` is `--no-check`."""
    seed: int
    """Decides the choices of `mutate` rules, as `--seed`."""


def literal(value: Value) -> str:
    """As a rule file would have it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return f'"{value.translate(ESCAPES)}"'
    if isinstance(value, Mapping):
        return "[" + ", ".join(f"{literal(key)} => {literal(item)}" for key, item in value.items()) + "]"
    if isinstance(value, Sequence):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, int):
        # An IntEnum would give its name.
        return str(int(value))
    if hasattr(value, "__float__"):
        return str(value)
    raise TypeError(f"an option can't have a value of the type {type(value).__name__}")


def text(value: Value) -> str:
    """As the command line would have it."""
    return value if isinstance(value, str) else literal(value)


def native(settings: Settings) -> _native.Options:
    for unknown in settings.keys() - Settings.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown!r}; options of the rules go in `options`")
    values = settings.get("options") or {}
    only = settings.get("only")
    names = [only] if isinstance(only, str) else list(only or ())
    if only is not None and not names:
        raise ValueError("`only` names no rule; leave it out to use them all")
    return _native.Options(
        [(name, text(value)) for name, value in values.items()],
        names,
        settings.get("target_env"),
        settings.get("strict"),
        settings.get("check"),
        settings.get("seed"),
    )
