"""`glyphparts fonts`"""

import json
from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glyphparts.cli.options import Chars, Charset, Json, Workers

if TYPE_CHECKING:
    from glyphparts.api.fonts import FaceSurvey, FontSurvey

_EXAMPLES = 12


def fonts(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="[FONT | FOLDER | FAMILY]...",
            help="Font files, folders or installed families.  [default: every installed font]",
        ),
    ] = None,
    chars: Chars = None,
    charset: Charset = None,
    glyphs: Annotated[
        bool, Option("--glyphs", help="List each glyph with its code point and name.")
    ] = False,
    as_json: Json = False,
    workers: Workers = None,
) -> None:
    """Show which fonts and characters would be taught, and why the rest would not."""
    from glyphparts.api.fonts import survey_fonts

    survey = survey_fonts(sources or (), chars=chars or (), charset=charset or (), workers=workers)
    if as_json:
        print(json.dumps(_record(survey)))
        return
    for each in survey.faces:
        _print_face(each, glyphs)
    for skipped in survey.skipped:
        print(f"Skipped {skipped.path}: {skipped.reason}")
    families = len({each.family_key for each in survey.faces})
    print(
        f"Usable faces: {len(survey.faces)}. Families: {families}. Skipped: {len(survey.skipped)}."
    )


def _print_face(survey: FaceSurvey, with_glyphs: bool) -> None:
    print(f"{survey.face.name}  (family key {survey.family_key})  {survey.face.path}")
    print(f"  would teach {_some(list(survey.usable))}")
    by_reason = defaultdict(list)
    for label, reason in survey.skipped.items():
        by_reason[reason].append(label)
    for reason, labels in by_reason.items():
        print(f"  {reason} {_some(labels)}")
    if survey.not_asked_for:
        print(f"  has {survey.not_asked_for} more, which --charset all would add")
    if with_glyphs:
        for label, name in survey.usable.items():
            print(f"    {_code_points(label)}\t{label if label.isprintable() else ''}\t{name}")


def _some(labels: list[str]) -> str:
    shown = [each if each.isprintable() else _code_points(each) for each in labels[:_EXAMPLES]]
    return f"{len(labels)}: {' '.join(shown)}{' ...' if len(labels) > _EXAMPLES else ''}"


def _code_points(label: str) -> str:
    return " ".join(f"U+{ord(each):04X}" for each in label)


def _record(survey: FontSurvey) -> dict[str, object]:
    faces = [
        {
            "path": str(each.face.path),
            "index": each.face.index,
            "instance": each.face.instance,
            "family": each.face.family,
            "style": each.face.style,
            "family_key": each.family_key,
            "usable": each.usable,
            "skipped": each.skipped,
            "not_asked_for": each.not_asked_for,
        }
        for each in survey.faces
    ]
    skipped = [{"path": str(each.path), "reason": each.reason} for each in survey.skipped]
    return {"faces": faces, "skipped": skipped}
