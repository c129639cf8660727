"""What `classify` returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple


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

    def record(self) -> dict[str, Any]:
        """The object that `--format jsonl` prints."""
        record: dict[str, Any] = {"image": self.image}
        if self.page is not None:
            record["page"] = self.page
        if self.error is not None:
            return record | {"error": self.error}
        record["label"] = self.label
        if self.name:
            record["name"] = self.name
        record["confidence"] = self.confidence
        record["alternatives"] = [each.record() for each in self.alternatives]
        return record
