"""The line words of a model: generate lines, describe them, cluster each label, refine."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from glyphparts.errors import FontError, UsageError
from glyphparts.fonts.isolation import call_reader
from glyphparts.fonts.scripts import script_of, shaped_scripts
from glyphparts.glyph import Glyph
from glyphparts.inputs.charsets import split_characters
from glyphparts.lines import network, words
from glyphparts.lines.refinement import refine, step_count
from glyphparts.lines.samples import (
    TEACHING_MIX,
    Sample,
    describe_lines,
    generate_lines,
    shaped_lines,
)
from glyphparts.lines.settings import EVERY_CHARACTER, LineSettings
from glyphparts.lines.words import BLANK_LABEL, LineWords
from glyphparts.runtime.progress import log, progress_bar
from glyphparts.runtime.workers import thread_map, thread_pool
from glyphparts.spotting import text_maps
from glyphparts.stages.dataset import GlyphSet
from glyphparts.stages.glyphs import (
    GLYPHS,
    LABELS_PER_SHARD,
    SharedFace,
    fold_label,
    glyph_table,
    read_glyphs,
)
from glyphparts.stages.networks import choose_networks, pretrained_words
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import Job, Provisional, stage
from glyphparts.storage.formats import ARRAYS, Parquet
from glyphparts.storage.model_file import Model, Section
from glyphparts.storage.shards import Shard, fingerprint
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.typesetting import SPACE, ShapedFace, with_metrics
from glyphparts.words import templates

SAMPLES = pa.schema(
    [
        ("labels", pa.list_(pa.string())),
        ("parts", pa.binary()),  # steps x dimensions, as float16
        ("places", pa.binary()),  # int16 for each step
    ]
)
_CHARACTERS_PER_SHARD = 1500
_SHAPED_EM, _SHAPED_LENGTH = 44, 7  # pixels, and about the least characters of a usual text
_SHAPED_SHARE = 3.0
_RARITY = 2.0  # in log odds, of an extra character; our pretraining shows rare ones too often
_REPLAYED = 0.5  # of the characters that a base's classes would get if they were taught now

Shards = Sequence[Shard[pa.Table]]


def build_line_sections(
    runner: Runner,
    train: GlyphSet,
    network_name: str | None,
    settings: LineSettings,
    fold_case: bool,
    seed: int,
    base: Shard[Model] | None,
) -> tuple[dict[str, Shard[Section]], Shards]:
    """With the generated lines that they were taught.

    A base's templates stand in for its fonts, and are taught too if it has no line words.
    """
    networks = choose_networks(runner, network_name, base)
    graph = networks.lines
    taught = train.shards
    jobs = _sample_jobs(
        graph, taught, [len(m.labels) for m in train.members], len(train.labels), settings, 1, seed
    )
    jobs += _shaped_jobs(graph, train, settings, seed)
    if base is not None:
        model = base.read()
        rows = _template_rows(model)
        kept = runner.run([template_glyphs(base, each) for each in rows])
        share = _REPLAYED if words.SECTION in model.sections else 1
        taught = taught if words.SECTION in model.sections else taught + kept
        jobs += _sample_jobs(
            graph, kept, list(map(len, rows)), len(model.classes), settings, share, seed
        )
    samples = runner.run(jobs)
    first = cluster_line_words(
        samples, taught, graph, base, settings.count, settings.extra, fold_case, seed
    )
    refined = refine_line_words(runner.run_one(first), samples, base, settings.passes, seed)
    return {
        network.SECTION: graph,
        words.SECTION: runner.run_one(refined),
        text_maps.SECTION: networks.detector,
    }, samples


def _sample_jobs(
    graph: Shard[Section],
    glyphs: Shards,
    sizes: Sequence[int],
    classes: int,
    settings: LineSettings,
    share: float,
    seed: int,
) -> list[Job[pa.Table]]:
    """Each glyph shard gets characters in proportion to its size, and at least one of each."""
    if not glyphs:
        return []
    each = max(share * settings.characters(classes, sum(sizes)) / sum(sizes), 1)
    jobs, faces, count = [], list[Shard[pa.Table]](), 0.0
    for place, (shard, size) in enumerate(zip(glyphs, sizes, strict=True), 1):
        faces, count = [*faces, shard], count + each * size
        if count >= _CHARACTERS_PER_SHARD or place == len(glyphs):
            parts = max(round(count / _CHARACTERS_PER_SHARD), 1)
            jobs += [
                sample_lines(graph, faces, math.ceil(count / parts), (seed, i))
                for i in range(parts)
            ]
            faces, count = [], 0
    return jobs


def _shaped_jobs(
    graph: Shard[Section], train: GlyphSet, settings: LineSettings, seed: int
) -> list[Job[pa.Table]]:
    """A shaped letter has several forms, so it gets more lines than its share."""
    faces: dict[SharedFace, str] = defaultdict(str)
    for member in train.members:
        if member.face:
            faces[member.face] += "".join(each for each in member.labels if len(each) == 1)
    glyphs, jobs = max(train.labels.total(), 1), []
    each = _SHAPED_SHARE * settings.characters(max(len(train.labels), 1), glyphs) / glyphs
    for face, labels in faces.items():
        for script in sorted(shaped_scripts(labels)):
            count = each * sum(script_of(label) == script for label in labels)
            parts = max(round(count / _CHARACTERS_PER_SHARD), 1)
            size = math.ceil(count / parts)
            jobs += [
                sample_shaped_lines(graph, face, labels, script, size, (seed, i))
                for i in range(parts)
            ]
    return jobs


def _template_rows(model: Model) -> list[list[int]]:
    rows = list(range(len(model.sections[templates.SECTION]["classes"])))
    count = math.ceil(len(model.classes) / LABELS_PER_SHARD)
    return [each.tolist() for each in np.array_split(rows, count)]


@stage("template-glyphs", format=Parquet(GLYPHS))
def template_glyphs(base: Shard[Model], rows: Sequence[int]) -> pa.Table:
    model = base.read()
    kept = templates.Templates(**model.sections[templates.SECTION])
    glyphs = [
        kept.glyph(row, label) for row in rows for label in model.classes[kept.classes[row]].labels
    ]
    return glyph_table(glyphs, [], False)


@stage("line-samples", format=Parquet(SAMPLES, bulky=True), holds_gil=True)
def sample_lines(
    graph: Shard[Section], faces: Shards, characters: int, seed: tuple[int, int]
) -> pa.Table:
    dice = Dice(int(fingerprint([faces, seed]), 16))
    lines = generate_lines([read_glyphs(each) for each in faces], TEACHING_MIX, dice)
    return _sample_table(
        describe_lines(lines, characters, network.open_network(graph.read()), dice)
    )


@stage("line-samples", format=Parquet(SAMPLES, bulky=True), holds_gil=True)
def sample_shaped_lines(
    graph: Shard[Section],
    face: SharedFace,
    labels: str,
    script: str,
    characters: int,
    seed: tuple[int, int],
) -> pa.Table:
    """In a script whose letters join or carry marks, which only the font file can set."""
    from glyphparts.synthesis.syllables import Syllables  # slow to import

    dice = Dice(int(fingerprint([face, script, seed]), 16))
    write = Syllables(labels, script, dice)
    texts = sorted({write() for _ in range(characters // _SHAPED_LENGTH + 1)} - {""})
    texts = [each for each in texts if set(each) <= {SPACE, *labels}]
    dice.shuffle(texts)
    try:
        with face.file.reading() as path:
            shaped = call_reader("shape_texts", path, face.index, face.instance, texts, _SHAPED_EM)
    except FontError as error:
        raise Provisional(_sample_table([])) from error
    lines = shaped_lines(ShapedFace(dict(zip(texts, shaped, strict=False)), _SHAPED_EM), dice)
    return _sample_table(
        describe_lines(lines, characters, network.open_network(graph.read()), dice)
    )


def _sample_table(samples: Iterable[Sample]) -> pa.Table:
    rows = [
        {"labels": each.labels, "parts": each.parts.tobytes(), "places": each.places.tobytes()}
        for each in samples
    ]
    return pa.Table.from_pylist(rows, SAMPLES)


def read_line_samples(shards: Shards) -> list[Sample]:
    samples = []
    for row in (row for shard in shards for row in shard.read().to_pylist()):
        places = np.frombuffer(row["places"], np.int16)
        parts = np.frombuffer(row["parts"], np.float16).reshape(len(places), -1)
        samples.append(Sample(row["labels"], parts, places))
    return samples


@stage("line-words", format=ARRAYS)
def cluster_line_words(
    samples: Shards,
    taught: Shards,
    graph: Shard[Section],
    base: Shard[Model] | None,
    count: int,
    extra: str,
    fold_case: bool,
    seed: int,
) -> Section:
    """The base's words, and then the first words of what is taught now."""
    from glyphparts.lines.clustering import (  # slow to import
        first_words,
        parts_by_label,
        recognising,
    )

    extents = _extents(glyph for shard in taught for glyph in read_glyphs(shard))
    labels = {BLANK_LABEL, SPACE, *extents}
    pretrained = pretrained_words(graph.read())
    known = base_words(base) or pretrained[:0]
    has = set(pretrained.labels.tolist())
    further = has if extra == EVERY_CHARACTER else set(split_characters(extra))
    further = further - labels - set(known.labels.tolist())
    if unknown := sorted(further - has):
        lack = f"the line network has no word for {' '.join(unknown[:5])}"
        if not further & has:
            raise UsageError(f"{lack}; teach these from a font")
        log.warning("%s (%d in all), so these are left out", lack, len(unknown))
    if fold_case:
        pretrained = pretrained.renamed({x: fold_label(x) for x in pretrained.labels.tolist()})
        further = set(map(fold_label, further))
    wanted = (labels | further) - set(known.labels.tolist())
    parts = parts_by_label(read_line_samples(samples))
    parts = {label: each for label, each in parts.items() if label in labels}
    own = pretrained[np.isin(pretrained.labels, list(wanted))]
    is_ours = network.name_of(graph.read()) == network.OWN
    own.biases[np.isin(own.labels, list(further))] -= _RARITY * is_ours
    own = recognising(own, parts) if is_ours else own  # which takes characters at their middles
    new = first_words(parts, own, known, count, seed, thread_map) if taught else own
    heights = [extents.get(label, (np.nan, np.nan)) for label in new.labels.tolist()]
    return (known + replace(new, extents=np.array(heights, np.float32).reshape(-1, 2))).arrays()


@stage("line-refinement", format=ARRAYS)
def refine_line_words(
    first: Shard[Section], shards: Shards, base: Shard[Model] | None, passes: float, seed: int
) -> Section:
    start, samples = LineWords.from_arrays(first.read()), read_line_samples(shards)
    fixed, steps = len(base_words(base) or ()), step_count(samples, passes)
    with progress_bar("line-refinement", steps) as advance, thread_pool() as spread:
        return refine(start, fixed, samples, passes, seed, spread, advance).arrays()


def base_words(base: Shard[Model] | None) -> LineWords | None:
    sections = base.read().sections if base else {}
    return LineWords.from_arrays(sections[words.SECTION]) if words.SECTION in sections else None


def _extents(glyphs: Iterable[Glyph]) -> dict[str, tuple[float, float]]:
    """Each label's usual top and bottom, in ems above the baseline."""
    found = defaultdict(list)
    for glyph in map(with_metrics, glyphs):
        found[glyph.label].append((glyph.top, glyph.top - len(glyph.ink) / glyph.em))
    return {label: tuple(np.median(each, axis=0)) for label, each in found.items()}
