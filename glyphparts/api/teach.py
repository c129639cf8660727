"""Make a model from fonts and labelled images, without Prefect or a workspace."""

import math
import os
import string
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from glyphparts.api.models import ModelSource, load_model
from glyphparts.classification import DEFAULT_CROP_METHOD
from glyphparts.config import Config, load_config
from glyphparts.errors import UsageError
from glyphparts.fonts.catalogue import SkippedFont
from glyphparts.fonts.sprite_sheets import sheets_as_fonts
from glyphparts.glyph import CharacterClass
from glyphparts.inputs.charsets import resolve_characters
from glyphparts.inputs.files import PathName, path_names
from glyphparts.inputs.labels import read_renames
from glyphparts.inputs.text import parse_label
from glyphparts.lines import network as line_network
from glyphparts.lines import words as line_words
from glyphparts.lines.settings import EVERY_CHARACTER
from glyphparts.operation.bases import with_only, without_lines
from glyphparts.operation.renaming import rename_classes
from glyphparts.parts.cells import CELL_SHAPE
from glyphparts.runtime.progress import log
from glyphparts.runtime.publish import publish_file
from glyphparts.runtime.workers import use_workers
from glyphparts.spotting import local_references
from glyphparts.stages.classes import BASE_SECTIONS
from glyphparts.stages.dataset import GlyphSet, gather_glyphs, image_set_name
from glyphparts.stages.model import adopt_model, build_taught_model, teach_templates, with_sections
from glyphparts.stages.references import needed_sections
from glyphparts.stages.runner import Runner
from glyphparts.stages.transcripts import LineLesson
from glyphparts.storage.locks import lock_beside
from glyphparts.storage.model_file import Model, is_model, write_model
from glyphparts.storage.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Taught:
    """What `teach` wrote, and what it left. It can be passed wherever a model's path can."""

    path: Path
    classes: tuple[CharacterClass, ...]  # all that the model has, a base's included
    labels: tuple[str, ...]  # those taught now
    sources: tuple[str, ...]  # the faces and image sets taught now
    skipped_fonts: tuple[SkippedFont, ...]
    skipped_glyphs: Mapping[str, int]  # by reason
    not_asked_for: int  # further characters that the fonts have
    lines: LineLesson | None = None

    def __fspath__(self) -> str:
        return str(self.path)


def teach(
    fonts: PathName | Sequence[PathName] = (),
    *,
    out: PathName,
    images: PathName | Sequence[PathName] = (),
    lines: PathName | Sequence[PathName] = (),
    cell: str | tuple[int, int] | None = None,
    order: PathName | None = None,
    base: ModelSource = None,
    chars: str | Sequence[str] = (),
    charset: PathName | Sequence[PathName] = (),
    network: PathName | None = None,
    methods: str | Sequence[str] = (),
    rename: PathName | Mapping[str, str] | None = None,
    config: str | Path | Config | None = None,
    workers: int | None = None,
) -> Taught:
    """Teach fonts (files, folders or installed families), crops and lines, and write `out`.

    With `cell` and `order`, the fonts are sprite sheets.
    `base` is a model to add to; "bundled" names the bundled one.
    """
    settings, fonts = load_config(config), path_names(fonts)
    if cell is not None or order is not None:
        fonts, charset = (
            sheets_as_fonts(fonts, cell, order),
            charset or ("" if chars else "all") or (),
        )
    if "methods" not in settings.model_fields_set:
        settings = settings.updated(methods=DEFAULT_CROP_METHOD)
    settings = settings.updated(
        fonts=fonts,
        transcripts=path_names(lines),
        images=path_names(images),
        chars=chars,
        charset=path_names(charset),
        network=network and os.fspath(network),
        methods=methods,
    )
    if local_references.SECTION in needed_sections(settings.methods):
        size = local_references.DESCRIBER.frame.size  # enlarged glyphs make poor SIFT references
        settings = settings.updated(glyph_size=max(settings.glyph_size, size))
    path = Path(out)
    _check_out(path)
    replaces_base = isinstance(base, str | os.PathLike) and Path(base).resolve() == path.resolve()
    # Additions to one file take turns from reading it to writing it, or one would be lost.
    with lock_beside(path) if replaces_base else nullcontext():
        known = load_model(None if base == "bundled" else base) if base is not None else None
        _check_base(settings, path, known, replaces_base)
        if settings.network and known:
            known = _on_network(known, settings.network, replaces_base)
        elif settings.network and not _has_data(settings):
            known, settings = _ready_made(settings)
        renames = _renames(rename)
        outdated = known and line_words.SECTION not in known.sections
        if not (_has_data(settings) or (known and renames) or outdated):
            raise UsageError("nothing to teach; name fonts, or images with --lines or --images")

        with _scratch_runner(workers) as runner:
            glyphs, model, lesson = _build(runner, settings, known)
            model = rename_classes(model, renames)
            with nullcontext() if replaces_base else lock_beside(path), publish_file(path) as file:
                write_model(model, file)
    return Taught(
        path,
        model.classes,
        tuple(glyphs.labels),
        tuple(source["name"] for source in glyphs.sources),
        glyphs.skipped_fonts,
        dict(glyphs.skipped_glyphs),
        glyphs.not_asked_for,
        lesson,
    )


def _on_network(base: Model, name: str, replaces_base: bool) -> Model:
    own = base.sections.get(line_network.SECTION)
    if own is None or (line_network.name_of(own) == line_network.OWN) == (name == line_network.OWN):
        return base
    if "transcripts" in base.settings:
        loss = "what the base learned from its lines does not carry over to another network"
        if replaces_base:
            raise UsageError(f"{loss}, and would be lost; choose another --out")
        log.warning("%s; give them again with --lines", loss)
    return without_lines(base)


def _ready_made(settings: Config) -> tuple[Model, Config]:
    """The network's own words for lines, and the bundled model's for crops and lone characters."""
    wanted = resolve_characters(
        settings.chars, settings.charset or ("ascii",) * (not settings.chars)
    )
    bundled = without_lines(load_model())
    if not any(wanted.allows(each.label) for each in bundled.classes):
        wanted = replace(wanted, labels=(*wanted.labels, *string.digits))
    extra = EVERY_CHARACTER if wanted.everything else " ".join(wanted.labels)
    lines = replace(
        settings.lines,
        count=0,
        passes=0,
        samples=1,
        extra=extra,
        calibration=settings.lines.calibration or 300,
    )
    return with_only(bundled, wanted), settings.updated(lines=lines)


def upgraded(model: Model, workers: int | None) -> Model:
    """A model of format 1 with line words, in memory."""
    with _scratch_runner(workers) as runner:
        return with_sections(model, teach_templates(runner, model, Config()))


@contextmanager
def _scratch_runner(workers: int | None) -> Iterator[Runner]:
    # After Ctrl-C a thread may still be writing, which must not turn it into another error.
    scratch = TemporaryDirectory(prefix="glyphparts-", ignore_cleanup_errors=True)
    with scratch as folder, use_workers(workers):
        yield Runner(Workspace.at(folder), temporary=True)


def _build(
    runner: Runner, settings: Config, base: Model | None
) -> tuple[GlyphSet, Model, LineLesson | None]:
    if base and not _has_data(settings):
        added = (
            {} if line_words.SECTION in base.sections else teach_templates(runner, base, settings)
        )
        return GlyphSet(), with_sections(base, added), None
    glyphs = gather_glyphs(runner, settings)
    _check_memory(max(glyphs.labels.total(), 1), settings)
    taught = {source["name"] for source in glyphs.sources}
    for images in settings.images:
        if image_set_name(Path(images)) not in taught:
            log.warning("skipped %s: it has no usable image of the wanted characters", images)
    adopted = adopt_model(runner, base) if base else None
    model, lines = build_taught_model(runner, glyphs, settings, adopted)
    return glyphs + lines.glyphs if lines else glyphs, model.read(), lines.lesson if lines else None


def _has_data(settings: Config) -> bool:
    return bool(settings.fonts or settings.images or settings.transcripts)


def _check_base(settings: Config, out: Path, base: Model | None, replaces_base: bool) -> None:
    """Refuse before the work, not after it."""
    for method in settings.methods:
        if base and needed_sections([method]):
            raise UsageError(f"{method} needs every font; teach it without --base")
    if base and _has_data(settings) and set(base.sections) - BASE_SECTIONS:
        loss = "the base model's parts for the papers' methods cannot be added to"
        if replaces_base:
            raise UsageError(f"{loss}, and would be lost; choose another --out")
        log.warning("%s, so %s is without them", loss, out)


def _check_out(out: Path) -> None:
    if os.path.exists(out) and not (out.is_file() and is_model(out)):
        raise UsageError(f"{out} exists and is not a model; choose another --out")
    folder = next(filter(os.path.exists, out.absolute().parents))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise UsageError(f"cannot write {out}: {folder} is not a writable folder")


def _check_memory(glyphs: int, settings: Config) -> None:
    """Refinement holds every sample, and would be killed only after they had filled the disk."""
    least = glyphs * sum(settings.words.rounds(glyphs)) * math.prod(CELL_SHAPE)
    if least > psutil.virtual_memory().total:
        raise UsageError(
            f"{glyphs} glyphs need over {least / 1e9:.0f} GB, more memory than this machine has; "
            "teach fewer fonts or characters, or set train_per_class with --config"
        )


def _renames(rename: PathName | Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(rename, Mapping):
        return read_renames(Path(rename)) if rename else {}
    if not all(isinstance(text, str) and text for pair in rename.items() for text in pair):
        raise UsageError("each rename needs an old name and a new one, as text")
    return {parse_label(old): parse_label(new) for old, new in rename.items()}
