"""A table of figures, as Markdown."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchmarks.harness import NotRun
from benchmarks.processes import CommandFailed
from glyphparts.baselines.program import PeerError


@dataclass
class Table:
    note: str
    header: Sequence[str]
    rows: list[Sequence[object]] = field(default_factory=list)
    gaps: list[Exception] = field(default_factory=list)  # why some figures are missing

    def add(self, *cells: object) -> None:
        self.rows.append(cells)

    @contextmanager
    def optional(self) -> Iterator[None]:
        """Go on without the enclosed figures if their data, their peer or their command fails."""
        try:
            yield
        except (NotRun, PeerError, CommandFailed) as reason:
            self.gaps.append(reason)

    def __str__(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        grid = "\n".join("| " + " | ".join(map(_cell, row)) + " |" for row in rows)
        gaps = dict.fromkeys(f"Not run: {reason}" for reason in self.gaps)
        return "\n\n".join(filter(None, [self.note, grid if self.rows else "", *gaps]))


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value).replace("|", r"\|")
