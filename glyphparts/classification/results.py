"""What `classify` returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from glyphparts.inputs.origins import origin_record


class Alternative(NamedTuple):
    label: str
    confidence: float
    name: str = ""

    def record(self) -> dict[str, Any]:
        record = {"label": self.label, "confidence": self.confidence}
        return record | {"name": self.name} if self.name else record


@dataclass(frozen=True, slots=True)
class CropResult:
    """One image, or one page of it."""

    image: str
    page: int | None = None
    label: str | None = None  # None without a character, or below the least confidence asked for
    confidence: float = 0.0
    name: str = ""  # the font's name for an icon
    alternatives: tuple[Alternative, ...] = ()  # best first
    error: str | None = None
    time: float | None = None  # of a frame, in seconds; `page` is its number

    def record(self) -> dict[str, Any]:
        """The object that `--format jsonl` prints."""
        record = origin_record(self)
        if self.error is not None:
            return record | {"error": self.error}
        record["label"] = self.label
        if self.name:
            record["name"] = self.name
        record["confidence"] = self.confidence
        record["alternatives"] = [each.record() for each in self.alternatives]
        return record
