"""`glyphparts teach`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glyphparts.cli.options import Chars, Charset, Lines, Network, Workers

if TYPE_CHECKING:
    from glyphparts.api.teach import Taught
    from glyphparts.stages.transcripts import LineLesson

_EXAMPLES = 5


def teach(
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    fonts: Annotated[
        list[str] | None,
        Argument(
            metavar="[FONT | FOLDER | FAMILY]...", help="Font files, folders or installed families."
        ),
    ] = None,
    images: Annotated[
        list[Path] | None,
        Option(
            metavar="FOLDER | LABELS.csv",
            help="Labelled crops: a folder for each class, or a table of path and label.",
        ),
    ] = None,
    lines: Lines = None,
    cell: Annotated[
        str | None,
        Option(metavar="WxH", help="The size of a cell, if the fonts are sprite sheets."),
    ] = None,
    order: Annotated[
        str | None,
        Option(metavar="TEXT|ENCODING|FILE", help="A sheet's characters, row by row, as in cp437."),
    ] = None,
    base: Annotated[
        str | None, Option(metavar="MODEL", help="A model to add to, or the word `bundled`.")
    ] = None,
    chars: Chars = None,
    charset: Charset = None,
    network: Network = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Also store what this method of the papers needs. Repeatable."),
    ] = None,
    rename: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="A table of from (glyph name or character) and to."),
    ] = None,
    config: Annotated[
        str | None, Option(metavar="PRESET | CONFIG.toml", help="Further settings, as for run.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Make a model from fonts, sprite sheets, labelled crops or transcribed images."""
    from glyphparts.api.teach import teach

    taught = teach(
        fonts or (),
        out=out,
        images=images or (),
        lines=lines or (),
        cell=cell,
        order=order,
        base=base,
        chars=chars or (),
        charset=charset or (),
        network=network,
        methods=method or (),
        rename=rename,
        config=config,
        workers=workers,
    )
    print("\n".join(_summary(taught)))


def _summary(taught: Taught) -> list[str]:
    from glyphparts.fonts.scripts import describe_labels

    lines = []
    if taught.labels:
        kinds = describe_labels(taught.labels)
        count = "1 character" if len(taught.labels) == 1 else f"{len(taught.labels)} characters"
        lines.append(f"Taught {count} ({kinds}) from {_some(taught.sources)}.")
    if lesson := taught.lines:
        lines += _lesson_summary(lesson)
    if twins := ["=".join(each.labels) for each in taught.classes if each.twins]:
        lines.append(f"Drawn alike, so one answer each: {_some(twins)}.")
    left = [f"{n} {reason}" for reason, n in taught.skipped_glyphs.items()]
    if taught.not_asked_for:
        left.append(f"{taught.not_asked_for} not asked for (--charset all adds them)")
    if left:
        lines.append(f"Glyphs left out: {', '.join(left)}.")
    if taught.skipped_fonts:
        lines.append(f"Fonts left out: {_some([each.path.name for each in taught.skipped_fonts])}.")
    size = taught.path.stat().st_size / 1e6
    classes = "1 class" if len(taught.classes) == 1 else f"{len(taught.classes)} classes"
    return [*lines, f"Wrote {taught.path}: {classes}, {size:.1f} MB."]


def _lesson_summary(lesson: LineLesson) -> list[str]:
    total = lesson.images + len(lesson.misfits) + len(lesson.unreadable)
    lines = [f"Learned from {lesson.images} of {total} transcribed images."]
    if lesson.misfits:
        lines.append(f"Their text was not found in: {_some([x.name for x in lesson.misfits])}.")
    if lesson.error_rate is None:
        return [*lines, "They are too few to estimate an error rate."]
    before = (
        "" if lesson.earlier_error_rate is None else f" ({lesson.earlier_error_rate}% without them)"
    )
    rates = f"character error rate {lesson.error_rate}%{before}, {lesson.exact}% of lines exact"
    return [*lines, f"On held-out lines: {rates}."]


def _some(names: list[str] | tuple[str, ...]) -> str:
    more = f" and {len(names) - _EXAMPLES} more" if len(names) > _EXAMPLES else ""
    return ", ".join(names[:_EXAMPLES]) + more
