"""How line words are learned, and how many generated lines a run is tested on."""

from dataclasses import dataclass

_MOST_CHARACTERS, _FEWEST_OF_A_CLASS = 40_000, 12
_CALIBRATION_LINES = 120
EVERY_CHARACTER = "all"  # as `extra`


@dataclass(frozen=True)
class LineSettings:
    count: int = 1  # k-means words of each class, beside the network's own word for it
    samples: int | None = None  # generated characters of each class; by default, by their number
    passes: float = 4.0  # of refinement over the samples
    extra: str = ""  # further characters for `read` alone, from the network's own words
    calibration: int | None = None  # generated lines on which the confidence is calibrated
    tests: int = 200  # generated lines on which a run is evaluated

    def __post_init__(self) -> None:
        if not 0 <= self.count <= 16:
            raise ValueError("count must be from 0 to 16")
        if self.samples is not None and not 1 <= self.samples <= 100_000:
            raise ValueError("samples must be from 1 to 100000")
        if not 0 <= self.passes <= 100:
            raise ValueError("passes must be from 0 to 100")
        if self.calibration is not None and not 1 <= self.calibration <= 100_000:
            raise ValueError("calibration must be from 1 to 100000")
        if not 0 <= self.tests <= 100_000:
            raise ValueError("tests must be from 0 to 100000")

    @property
    def calibration_lines(self) -> int:
        return self.calibration or min(self.samples or _CALIBRATION_LINES, _CALIBRATION_LINES)

    def characters(self, classes: int, glyphs: int) -> int:
        """How many to generate in all. The time grows far more slowly than the classes or faces."""
        if self.samples:
            return self.samples * classes
        wanted = round(1200 * classes**0.5 * min(glyphs / classes, 81) ** 0.25)
        return max(min(wanted, _MOST_CHARACTERS), _FEWEST_OF_A_CLASS * classes)
