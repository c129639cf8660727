"""A run's data set: glyphs to teach, and pictures of other families to validate and test on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.fonts.families import Side, split_side
from glyphparts.inputs.charsets import Characters, resolve_characters
from glyphparts.runtime.progress import log
from glyphparts.stages.catalogue import catalogue_faces, catalogue_images, includes_demo_fonts
from glyphparts.stages.dataset import (
    GlyphSet,
    Member,
    cap_classes,
    cut_images,
    image_set_name,
    render_faces,
    require_glyphs,
)
from glyphparts.stages.glyphs import fold_label
from glyphparts.stages.model import build_line_part
from glyphparts.stages.pictures import HashedImage
from glyphparts.stages.queries import QuerySet, glyph_queries, image_queries
from glyphparts.stages.runner import Runner
from glyphparts.storage.runs import SourceRecord, Verdict, printable
from glyphparts.storage.shards import fingerprint
from glyphparts.synthesis.distortions import EVERYDAY_WEAR

_DEFAULT_CHARSETS = ("latin", "digits")
_HELD_OUT: tuple[Side, ...] = ("validation", "test")

Screen = Callable[[Runner, GlyphSet], tuple[GlyphSet, dict[str, Verdict]]]


@dataclass(frozen=True)
class Dataset:
    train: GlyphSet  # it also says what was skipped, on any side
    validation: QuerySet  # the test set, when no family falls to validation
    test: QuerySet
    held_out: GlyphSet  # the test fonts' glyphs
    validation_fonts: GlyphSet  # or else the test fonts, as for `validation`
    seen_fonts: bool
    sources: list[SourceRecord]
    held: dict[str, Verdict]


def build_dataset(runner: Runner, config: Config, screen: Screen | None = None) -> Dataset:
    """Catalogue -> render -> screen -> split by family."""
    asked = resolve_characters(config.chars, config.charset)
    characters = asked or resolve_characters((), _DEFAULT_CHARSETS)
    fonts = render_faces(runner, catalogue_faces(runner, config), characters, config)
    fonts, held = screen(runner, fonts) if screen else (fonts, {})
    if config.transcripts and not (config.fonts or config.images):
        *_, lines = build_line_part(
            runner, fonts, config, None
        )  # whose characters stand for a font
        fonts, config = lines.glyphs if lines else fonts, config.updated(split="none")
    if includes_demo_fonts(config) and not _members_on("test", fonts, config):
        log.warning("too few font families were found to hold some out; testing on seen fonts")
        config = config.updated(split="none")
    images = {Path(source): _read_images(runner, source, asked, config) for source in config.images}

    train = fonts.with_members(_members_on("train", fonts, config))
    for origin, listed in images.items():
        train += cut_images(runner, origin, _images_on("train", listed, config), config)
    require_glyphs(fonts + train)
    sources = _describe("train", train.members)
    all_images = [image for listed in images.values() for image in listed]
    queries = {}
    for side in _HELD_OUT:
        queries[side] = _queries(runner, side, fonts, all_images, config)
        if config.split == "family":
            sources += _describe(side, _members_on(side, fonts, config))
            sources += _describe_images(side, images, config)
    if not train.members or not queries["test"].queries:
        raise _too_few(fonts, len(all_images), "test" if train.members else "train")
    return Dataset(
        cap_classes(runner, train, config.train_per_class),
        queries["validation"] if queries["validation"].queries else queries["test"],
        queries["test"],
        fonts.with_members(_members_on("test", fonts, config)),
        fonts.with_members(
            _members_on("validation", fonts, config) or _members_on("test", fonts, config)
        ),
        config.split == "none",
        sources,
        held,
    )


def _read_images(
    runner: Runner, source: str, asked: Characters, config: Config
) -> list[HashedImage]:
    images = (image for image in catalogue_images(runner, source) if asked.allows(image.label))
    return [replace(i, label=fold_label(i.label)) if config.fold_case else i for i in images]


def _is_on(side: Side, key: str, config: Config) -> bool:
    shares = (config.validation_share, config.test_share)
    return config.split == "none" or split_side(key, *shares, config.seed) == side


def _members_on(side: Side, fonts: GlyphSet, config: Config) -> list[Member]:
    return [member for member in fonts.members if _is_on(side, member.source.family, config)]


def _images_on(side: Side, images: Sequence[HashedImage], config: Config) -> list[HashedImage]:
    return [image for image in images if _is_on(side, image.content_hash, config)]


def _queries(
    runner: Runner, side: Side, fonts: GlyphSet, images: Sequence[HashedImage], config: Config
) -> QuerySet:
    glyphs = fonts.with_members(_members_on(side, fonts, config))
    if side == "test" or config.split == "none":
        glyphs = cap_classes(runner, glyphs, config.test_per_class)
    name = f"{side}, seen fonts" if config.split == "none" else side
    queries = glyph_queries(runner, name, glyphs.members)
    queries += image_queries(runner, name, _images_on(side, images, config))
    if config.split == "family":
        return queries
    return queries.distorted(runner, EVERYDAY_WEAR, 2 * config.seed + _HELD_OUT.index(side))


def _describe(side: Side, members: Sequence[Member]) -> list[SourceRecord]:
    glyphs = Counter(member.source for member in members for _ in member.labels)
    return [
        SourceRecord(
            name=source.name,
            family=source.family,
            family_name=source.family_name,
            side=side,
            glyphs=count,
            path=printable(source.path),
            content_hash=source.content_hash,
        )
        for source, count in glyphs.items()
    ]


def _describe_images(
    side: Side, images: dict[Path, list[HashedImage]], config: Config
) -> list[SourceRecord]:
    return [
        SourceRecord(
            name=image_set_name(origin),
            family="",
            side=side,
            glyphs=len(chosen),
            path=printable(origin),
            content_hash=fingerprint(sorted(image.fingerprint for image in chosen)),
        )
        for origin, listed in images.items()
        if (chosen := _images_on(side, listed, config))
    ]


def _too_few(fonts: GlyphSet, images: int, empty: Side) -> UsageError:
    families = len({member.source.family for member in fonts.members})
    have = f"{families} font families" if families != 1 else "1 font family"
    return UsageError(
        f"too few families to split: of {f'{images} images' if not families else have}, none "
        f'falls to the {empty} side; add more, or pass --split none (split = "none") to test on '
        "distorted glyphs of the taught ones"
    )
