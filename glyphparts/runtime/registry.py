"""What the tables of extractors, methods and baselines share. `--help` imports it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name

from glyphparts.errors import UsageError


@dataclass(frozen=True)
class Method[**Arguments, Entry]:
    """Calling it makes the method. Only then are its module and its libraries loaded."""

    target: str  # "module:Class"
    section: str | None = None  # of the model, if it needs one that is built only on request

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Entry:
        made: Entry = resolve_name(self.target)(*args, **kwargs)
        return made


def look_up[Entry](kind: str, name: str, table: Mapping[str, Entry]) -> Entry:
    if name not in table:
        raise UsageError(f"unknown {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]
