"""The model sections that the papers' methods need: part shards in, indexes out."""

from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa

from glyphparts.classification import CROP_METHODS, references
from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.parts.describer import Describer, GlyphParts
from glyphparts.runtime.registry import look_up
from glyphparts.runtime.workers import thread_map
from glyphparts.spotting import SCENE_METHODS, local_references
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.parts import extract_parts, read_parts
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS
from glyphparts.storage.model_file import Section
from glyphparts.storage.shards import Shard


def needed_sections(methods: Iterable[str]) -> set[str]:
    """The sections that are built only because these methods ask. An unknown method is refused."""
    known = CROP_METHODS | SCENE_METHODS
    return {section for name in methods if (section := look_up("method", name, known).section)}


def build_reference_sections(
    runner: Runner, glyphs: Sequence[Shard[pa.Table]], class_of: Mapping[str, int], config: Config
) -> dict[str, Shard[Section]]:
    """The sections, by name, that the configured methods need; often there are none."""
    sections, classes, needed = {}, dict(class_of), needed_sections(config.methods)
    if references.SECTION in needed:
        describer = config.describer
        parts = runner.run([extract_parts(shard, describer) for shard in glyphs])
        job = index_references(parts, classes, describer, config.bag_words, config.seed)
        sections[references.SECTION] = runner.run_one(job)
    if local_references.SECTION in needed:
        parts = runner.run([extract_parts(shard, local_references.DESCRIBER) for shard in glyphs])
        job = index_local_references(glyphs, parts, classes, config.local_ransac, config.seed)
        sections[local_references.SECTION] = runner.run_one(job)
    return sections


@stage("references", format=ARRAYS)
def index_references(
    parts: Sequence[Shard[pa.Table]],
    class_of: Mapping[str, int],
    describer: Describer,
    words: int,
    seed: int,
) -> Section:
    by_class: list[list[GlyphParts]] = [[] for _ in range(max(class_of.values()) + 1)]
    for shard in parts:
        for label, glyph in read_parts(shard):
            if label in class_of and len(glyph.descriptors):
                by_class[class_of[label]].append(glyph)
    if not any(by_class):
        raise _no_parts(describer)
    return references.build_references(by_class, describer, words, seed, thread_map)


@stage("local-references", format=ARRAYS)
def index_local_references(
    glyphs: Sequence[Shard[pa.Table]],
    parts: Sequence[Shard[pa.Table]],
    class_of: Mapping[str, int],
    settings: local_references.LocalRansacSettings,
    seed: int,
) -> Section:
    described = [
        (class_of[label], glyph.ink, found)
        for glyph_shard, part_shard in zip(glyphs, parts, strict=True)
        for glyph, (label, found) in zip(
            read_glyphs(glyph_shard), read_parts(part_shard), strict=True
        )
        if label in class_of and len(found.descriptors)
    ]
    if not described:
        raise _no_parts(local_references.DESCRIBER)
    return local_references.build_local_references(described, settings, seed)


def _no_parts(describer: Describer) -> UsageError:
    return UsageError(f"{describer.name} finds no keypoint in these glyphs; use the default method")
