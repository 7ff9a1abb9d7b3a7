"""Rewrites, checks and searches SPIR-V by declarative rules.

A module is `bytes`, or any other buffer: a binary, or the text of its assembly. All work is done without the GIL.
"""

from ._native import __version__
from ._reports import (
    Applied,
    Error,
    Finding,
    Location,
    Match,
    ModuleError,
    OptionError,
    Problem,
    Record,
    Refused,
    RuleError,
    Variant,
)
from ._rules import Pattern, RuleSet, RuleWarning, Text, Ubershader, assemble, disassemble, hash_of

__all__ = [
    "Applied",
    "Error",
    "Finding",
    "Location",
    "Match",
    "ModuleError",
    "OptionError",
    "Pattern",
    "Problem",
    "Record",
    "Refused",
    "RuleError",
    "RuleSet",
    "RuleWarning",
    "Text",
    "Ubershader",
    "Variant",
    "__version__",
    "assemble",
    "disassemble",
    "hash_of",
]
