"""The words of a model: augment, cluster each class by k-means, refine, calibrate."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.inputs.charsets import split_characters
from glyphparts.parts.cells import CELL_SHAPE, Cells
from glyphparts.runtime.progress import progress_bar
from glyphparts.runtime.workers import thread_map, thread_pool
from glyphparts.stages.dataset import GlyphSet
from glyphparts.stages.glyphs import LABELS_PER_SHARD
from glyphparts.stages.runner import Runner
from glyphparts.stages.samples import augment_glyphs, read_samples, replay_templates
from glyphparts.stages.stage import Job, stage
from glyphparts.storage.formats import ARRAYS
from glyphparts.storage.model_file import PACKAGED_PROJECTION, Model, Section, read_model
from glyphparts.storage.shards import Shard
from glyphparts.synthesis.crops.samples import sample_count
from glyphparts.words import templates
from glyphparts.words.lexicon import SECTION, Lexicon, projection_arrays, projection_from
from glyphparts.words.projection import DIMENSIONS, PARTS, Projection
from glyphparts.words.refinement import Plan, refine
from glyphparts.words.settings import WordSettings

_SAMPLES_PER_WORD = 16  # for k-means, which is only the start
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.03, 4000
_REPLAY_COPIES = 64


def build_words(
    runner: Runner,
    train: GlyphSet,
    class_of: dict[str, int],
    settings: WordSettings,
    seed: int,
    base: Shard[Model] | None,
) -> Shard[Section]:
    glyphs = train.labels.total()
    rounds = list(enumerate(settings.rounds(glyphs)))
    jobs = [augment_glyphs(shard, *each, seed) for shard in train.shards for each in rounds]
    samples = runner.run(jobs)
    count = sum(sample_count(len(m.labels), copies) for m in train.members for _, copies in rounds)

    start = _starting_point(settings, seed, base)
    copies = sum(copies for _, copies in rounds)
    totals = Counter[int]()
    for label, number in train.labels.items():
        totals[class_of[label]] += number * copies
    words = runner.run_one(cluster_classes(samples, class_of, totals, start, settings.count, seed))

    fixed = len(start.get("owners", ()))
    if base is not None:
        replays, replayed = _replay_jobs(base, seed)
        samples, count = samples + runner.run(replays), count + replayed
    tune = base is None and settings.learns_projection(glyphs, len(totals))
    fresh = tune and settings.projection == "new"
    weights = {
        class_of[label]: weight
        for text, weight in settings.weights.items()
        for label in split_characters(text)
        if label in class_of
    }
    plan = Plan(settings.passes, tune, fresh, fixed, weights)
    return runner.run_one(refine_words(words, samples, count, class_of, plan, seed))


def _starting_point(settings: WordSettings, seed: int, base: Shard[Model] | None) -> Section:
    """A projection's arrays, with a base model's words if there is one."""
    if base is not None:
        return dict(base.read().sections[SECTION])
    if settings.projection == "new":
        return projection_arrays(Projection.random(np.random.default_rng(seed)))
    return dict(read_model(PACKAGED_PROJECTION).sections[SECTION])


def _replay_jobs(base: Shard[Model], seed: int) -> tuple[list[Job[pa.Table]], int]:
    rows = list(range(len(base.read().sections[templates.SECTION]["classes"])))
    batches = [rows[at : at + LABELS_PER_SHARD] for at in rows[::LABELS_PER_SHARD]]
    jobs = [replay_templates(base, batch, _REPLAY_COPIES, seed) for batch in batches]
    return jobs, sum(sample_count(len(batch), _REPLAY_COPIES) for batch in batches)


@stage("words", format=ARRAYS)
def cluster_classes(
    samples: Sequence[Shard[pa.Table]],
    class_of: Mapping[str, int],
    totals: Mapping[int, int],
    start: Section,
    count: int,
    seed: int,
) -> Section:
    """K-means words for every owner of samples, after those that `start` already has."""
    from glyphparts.words.clustering import cluster_words  # scikit-learn is slow to import

    projection = projection_from(start)
    count = start["words"].shape[2] // PARTS if "words" in start else count
    junk_total = sum(totals.values()) // 60  # about what the rarest kind of junk has
    wanted = _SAMPLES_PER_WORD * count

    def draw(shard: Shard[pa.Table]) -> tuple[Floats, Indices]:
        cells, owners = read_samples(shard, class_of)
        population = np.array([totals.get(owner, junk_total) for owner in owners.tolist()])
        chosen = np.random.default_rng(shard.seed).random(len(owners)) * population < wanted
        return projection(cells[chosen]), owners[chosen]

    by_owner: dict[int, list[Floats]] = defaultdict(list)
    for parts, owners in thread_map(draw, samples):
        for sample, owner in zip(parts, owners.tolist(), strict=True):
            by_owner[owner].append(sample)
    order = sorted(by_owner)
    found = list(thread_map(lambda o: cluster_words(np.stack(by_owner[o]), count, seed), order))
    centres, words = (np.stack(each) for each in zip(*found, strict=True))
    lexicon = Lexicon(projection, np.array(order, np.int32), centres, words)
    return (Lexicon.from_arrays(start) + lexicon if "words" in start else lexicon).arrays()


@stage("refinement", format=ARRAYS)
def refine_words(
    words: Shard[Section],
    shards: Sequence[Shard[pa.Table]],
    count: int,
    class_of: Mapping[str, int],
    plan: Plan,
    seed: int,
) -> Section:
    from glyphparts.words.calibration import fit_sharpness

    lexicon = Lexicon.from_arrays(words.read())
    samples, owners = _load(shards, count, class_of, None if plan.tune else lexicon.projection)
    order = np.random.default_rng(seed).permutation(count)
    order = order[np.isin(owners[order], lexicon.owners)]  # a rare kind of junk may have no words
    held_out, taught = np.split(order, [min(int(_HELD_OUT_SHARE * count) + 1, _MOST_HELD_OUT)])
    steps = plan.steps(len(taught), len(lexicon.owners))
    with progress_bar("refinement", steps) as advance, thread_pool() as run:
        lexicon = refine(lexicon, samples, owners, taught, plan, seed, run, advance)
    if not plan.fixed:  # a base model keeps its calibration, which rests on far more fonts
        parts = lexicon.projection(samples[held_out]) if plan.tune else samples[held_out]
        lexicon = replace(lexicon, sharpness=fit_sharpness(lexicon, parts, owners[held_out]))
    return lexicon.arrays()


def _load(
    shards: Sequence[Shard[pa.Table]],
    count: int,
    class_of: Mapping[str, int],
    projection: Projection | None,
) -> tuple[NDArray[Any], Indices]:
    """Every sample in one array: as cells, or as parts when the projection is settled."""

    def read(shard: Shard[pa.Table]) -> tuple[Cells | Floats, Indices]:
        cells, owners = read_samples(shard, class_of)
        return (projection(cells) if projection else cells), owners

    shape, dtype = ((DIMENSIONS, PARTS), np.float32) if projection else (CELL_SHAPE, np.uint8)
    samples, owners, end = np.empty((count, *shape), dtype), np.empty(count, np.int32), 0
    for some, their_owners in thread_map(read, shards):
        start, end = end, end + len(some)
        samples[start:end], owners[start:end] = some, their_owners
    return samples, owners
