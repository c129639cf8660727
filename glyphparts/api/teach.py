"""Make a model from fonts and labelled images, without Prefect or a workspace."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from glyphparts.api.models import load_model
from glyphparts.classification import CROP_METHODS, DEFAULT_CROP_METHOD
from glyphparts.config import Config, load_config
from glyphparts.errors import UsageError
from glyphparts.fonts.catalogue import SkippedFont
from glyphparts.glyph import CharacterClass
from glyphparts.inputs.labels import read_renames
from glyphparts.progress import log
from glyphparts.publish import publish_file
from glyphparts.spotting import DEFAULT_SCENE_METHOD, SCENE_METHODS
from glyphparts.spotting.local_references import DESCRIBER
from glyphparts.stages.dataset import GlyphSet, gather_glyphs
from glyphparts.stages.model import BASE_SECTIONS, adopt_model, build_model
from glyphparts.stages.runner import Runner
from glyphparts.storage.model_file import Model, is_model, write_model
from glyphparts.storage.workspace import Workspace
from glyphparts.workers import use_workers

PathName = str | os.PathLike[str]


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

    def __fspath__(self) -> str:
        return str(self.path)


def teach(
    fonts: PathName | Sequence[PathName] = (),
    *,
    out: PathName,
    images: PathName | Sequence[PathName] = (),
    base: PathName | None = None,
    chars: str | Sequence[str] = (),
    charset: str | Sequence[str] = (),
    methods: str | Sequence[str] = (),
    rename: PathName | Mapping[str, str] | None = None,
    config: str | Path | Config | None = None,
    workers: int | None = None,
) -> Taught:
    """Teach fonts (files, folders or installed families) and labelled images, and write `out`.

    `base` is a model to add to; "bundled" names the bundled one.
    """
    settings = load_config(config)
    if "methods" not in settings.model_fields_set:
        settings = settings.updated(methods=DEFAULT_CROP_METHOD)
    settings = settings.updated(
        fonts=_names(fonts), images=_names(images), chars=chars, charset=charset, methods=methods
    )
    if "local-ransac" in settings.methods:  # enlarged glyphs make poor SIFT references
        settings = settings.updated(glyph_size=max(settings.glyph_size, DESCRIBER.frame.size))
    path = Path(out)
    known = load_model(None if base == "bundled" else base) if base is not None else None
    _check(
        settings,
        path,
        known,
        replaces_base=base is not None and Path(base).resolve() == path.resolve(),
    )
    renames = (
        rename if isinstance(rename, Mapping) else read_renames(Path(rename)) if rename else {}
    )
    if not (settings.fonts or settings.images or (known and renames)):
        raise UsageError("nothing to teach; name fonts, or labelled images with --images")

    with TemporaryDirectory(prefix="glyphparts-") as folder, use_workers(workers):
        glyphs, model = _build(Runner(Workspace.at(folder)), settings, known)
        model = replace(model, classes=_renamed(model.classes, renames))
        with publish_file(path) as file:
            write_model(model, file)
    return Taught(
        path,
        model.classes,
        tuple(glyphs.labels),
        tuple(source["name"] for source in glyphs.sources),
        glyphs.skipped_fonts,
        dict(glyphs.skipped_glyphs),
        glyphs.not_asked_for,
    )


def _build(runner: Runner, settings: Config, base: Model | None) -> tuple[GlyphSet, Model]:
    if base and not (settings.fonts or settings.images):
        return GlyphSet(), base
    glyphs = gather_glyphs(runner, settings)
    adopted = adopt_model(runner, base) if base else None
    return glyphs, build_model(runner, glyphs, settings, adopted).read()


def _names(paths: PathName | Sequence[PathName]) -> list[str]:
    return [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def _check(settings: Config, out: Path, base: Model | None, replaces_base: bool) -> None:
    """Refuse before the work, not after it."""
    if out.exists() and not is_model(out):
        raise UsageError(f"{out} exists and is not a model; choose another --out")
    for method in settings.methods:
        if method not in CROP_METHODS | SCENE_METHODS:
            known = ", ".join(CROP_METHODS | SCENE_METHODS)
            raise UsageError(f"unknown method {method!r}; choose from {known}")
        if base and method not in (DEFAULT_CROP_METHOD, DEFAULT_SCENE_METHOD):
            raise UsageError(f"{method} needs every font; teach it without --base")
    if base and (settings.fonts or settings.images) and set(base.sections) - BASE_SECTIONS:
        loss = "the base model's parts for the papers' methods cannot be added to"
        if replaces_base:
            raise UsageError(f"{loss}, and would be lost; choose another --out")
        log.warning("%s, so %s is without them", loss, out)


def _renamed(
    classes: Sequence[CharacterClass], renames: Mapping[str, str]
) -> tuple[CharacterClass, ...]:
    known = {key for each in classes for key in (each.name, *each.labels)}
    if unknown := [key for key in renames if key not in known]:
        log.warning("not renamed, as no such glyph was taught: %s", ", ".join(unknown[:10]))
    renamed = []
    for each in classes:
        first = renames.get(each.name) or renames.get(each.label, each.label)
        _, *twins = dict.fromkeys([first, *(renames.get(twin, twin) for twin in each.twins)])
        renamed.append(CharacterClass(first, each.name, tuple(twins)))
    return tuple(renamed)
