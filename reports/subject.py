"""Which model a run scored and on which data, in words."""

from pathlib import PurePath

from glyphparts.storage.model_file import BUNDLED_MODEL
from glyphparts.storage.runs import RunRecord, printable


def name_model_file(path: str) -> str:
    # By its last folders, as another installation may have written the record.
    is_bundled = PurePath(path).parts[-3:] == BUNDLED_MODEL.parts[-3:]
    return "the bundled model" if is_bundled else printable(path)


def describe_models(run: RunRecord) -> str:
    """Empty for a run without a model."""
    if run.kind in ("evaluate", "pretrain"):
        return ", ".join(run.model_names)
    if run.kind == "sweep":
        return count(len(run.models), "model") + " of this sweep" if run.models else ""
    return "this run's model" if run.models else ""


def describe_data(run: RunRecord) -> str:
    """What it was tested on. Empty for a run that ended before it had data."""
    if run.kind in ("evaluate", "pretrain"):
        return ", ".join(run.data_names)
    if run.seen_fonts:
        return f"distorted glyphs of the taught {describe_sources(run, 'train')}"
    tested = describe_sources(run, "test")
    return tested and f"{tested}, held out"


def describe_sources(run: RunRecord, side: str) -> str:
    sources = [each for each in run.sources if each.side == side]
    families = [each.family for each in sources if each.family]
    faces = f"{count(len(families), 'face')} of {count(len(set(families)), 'family', 'families')}"
    images = [f"{count(s.glyphs, 'image')} of {s.name}" for s in sources if not s.family]
    return " and ".join([faces, *images] if families else images)


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
