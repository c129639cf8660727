"""What is known of a typeface without drawing it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

SkipReason = Literal["missing", "blank", "notdef", "damaged"]


@dataclass(frozen=True, slots=True)
class Face:
    """One style of one family: a font file, a member of a collection, or a named instance."""

    path: Path  # absolute
    index: int  # within a collection
    instance: int | None  # within a variable font
    family: str
    style: str
    content_hash: str  # of the file's bytes, the index and the instance
    coverage: str = field(repr=False)  # every character that it maps, in order
    icons: bool = False  # it has no Latin or Japanese letters, or it has a symbol character map
    modified: int = field(default=0, compare=False)  # the file's st_mtime_ns before it was read

    @property
    def name(self) -> str:
        return f"{self.family} {self.style}".strip()
