"""What `teach` would take from some fonts, and why it would leave the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from glyphparts.errors import FontError
from glyphparts.fonts.catalogue import SkippedFont, catalogue_fonts, installed_font_folders
from glyphparts.fonts.face import Face, SkipReason
from glyphparts.fonts.families import family_key
from glyphparts.fonts.render import render_glyphs
from glyphparts.inputs.charsets import Characters, is_visible, resolve_characters
from glyphparts.inputs.files import PathName, path_names
from glyphparts.runtime.progress import progress_bar
from glyphparts.runtime.workers import thread_map, use_workers

_SIZE = 24  # enough to tell a blank glyph and a .notdef


@dataclass(frozen=True, slots=True)
class FaceSurvey:
    face: Face
    family_key: str  # faces that share it stay on one side of a split
    usable: dict[str, str]  # each label, with the font's name for its glyph
    skipped: dict[str, SkipReason]
    not_asked_for: int  # further characters that the face has


@dataclass(frozen=True, slots=True)
class FontSurvey:
    faces: list[FaceSurvey]
    skipped: list[SkippedFont]


def survey_fonts(
    fonts: PathName | Sequence[PathName] = (),
    *,
    chars: str | Sequence[str] = (),
    charset: PathName | Sequence[PathName] = (),
    workers: int | None = None,
) -> FontSurvey:
    """Survey font files, folders or installed families; by default, every installed font."""
    characters = resolve_characters(chars, charset)
    sources = path_names(fonts) or installed_font_folders()
    with use_workers(workers):
        catalogue = catalogue_fonts(sources, thread_map)
        survey = FontSurvey([], list(catalogue.skipped))
        with progress_bar("Drawing fonts", len(catalogue.faces)) as advance:
            for result in thread_map(partial(_survey_face, characters), catalogue.faces):
                if isinstance(result, SkippedFont):
                    survey.skipped.append(result)
                else:
                    survey.faces.append(result)
                advance(1)
    return survey


def _survey_face(characters: Characters, face: Face) -> FaceSurvey | SkippedFont:
    labels = characters.to_teach(face)
    try:
        glyphs, skipped = render_glyphs(face, labels, _SIZE)
    except FontError as error:
        return SkippedFont(face.path, str(error))
    if not glyphs:
        return SkippedFont(face.path, f"{face.name} draws none of the characters asked for")
    others = sum(map(is_visible, set(face.coverage).difference(labels)))
    usable = {glyph.label: glyph.name for glyph in glyphs}
    return FaceSurvey(face, family_key(face.family), usable, skipped, others)
