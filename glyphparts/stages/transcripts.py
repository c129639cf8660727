"""Line words from images that come with their text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import Levenshtein

from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.glyph import Glyph
from glyphparts.inputs.charsets import Characters
from glyphparts.inputs.labels import read_transcribed_images
from glyphparts.inputs.limits import MAX_TRANSCRIBED_IMAGES
from glyphparts.inputs.text import normalised
from glyphparts.lines import network, words
from glyphparts.lines.reader import LineReader
from glyphparts.lines.words import LineWords
from glyphparts.runtime.progress import log, progress_bar
from glyphparts.spotting import text_maps
from glyphparts.spotting.detection import Detector
from glyphparts.stages.dataset import GlyphSet, Member, Source, image_set_name
from glyphparts.stages.glyphs import GLYPHS, fold_label, glyph_table, read_outcomes
from glyphparts.stages.line_words import Shards, base_words, read_line_samples
from glyphparts.stages.networks import pretrained_words
from glyphparts.stages.pictures import (
    HashedImage,
    batch_images,
    hash_image,
    load_images,
    read_errors,
    read_pictures,
)
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS, Parquet
from glyphparts.storage.model_file import Model, Section
from glyphparts.storage.shards import Shard, fingerprint
from glyphparts.transcripts.cutting import cut_characters
from glyphparts.transcripts.forced_alignment import Aligner
from glyphparts.transcripts.learning import Learner
from glyphparts.transcripts.lesson import STEPS, Teacher, Transcript, split_lines


@dataclass(frozen=True, slots=True)
class LineLesson:
    """What came of the transcribed images."""

    images: int  # that were learned from
    misfits: tuple[Path, ...]  # those whose text was not found in them, so are left out
    unreadable: tuple[Path, ...]
    # In per cent, of lines that were held out in turn; None with too few
    exact: float | None
    error_rate: float | None
    earlier_error_rate: float | None  # of the fonts or the base alone

    def record(self) -> dict[str, Any]:
        return {"images": self.images, "exact": self.exact, "cer": self.error_rate}


@dataclass(frozen=True, slots=True)
class Transcribed:
    words: Shard[Section]
    arrays: Shard[Section]  # with the held-out readings, on which confidences are calibrated
    glyphs: GlyphSet  # of the characters that nothing else has
    sources: list[dict[str, Any]]
    lesson: LineLesson
    warnings: list[str]

    def warn(self) -> None:
        for each in self.warnings:
            log.warning("%s", each)


def teach_transcripts(
    runner: Runner,
    config: Config,
    sections: Mapping[str, Shard[Section]],
    generated: Shards,
    classes: Shard[Model],
    base: Shard[Model] | None,
) -> Transcribed:
    """On top of the line `sections`, which were taught the `generated` lines."""
    with runner.measure("catalogue"):
        listed = {Path(each): _listed(Path(each)) for each in config.transcripts}
    batches = list(batch_images(each for images in listed.values() for each in images))
    images, pictures = (
        [x for each in batches for x in each],
        runner.run(list(map(load_images, batches))),
    )
    errors = [error for each in pictures for error in read_errors(each)]
    unreadable = {image.path: error for image, error in zip(images, errors, strict=True) if error}
    warnings = [f"skipped {path}: {error}" for path, error in unreadable.items()]
    images = [each for each in images if each.path not in unreadable]
    if not any(each.label.strip() for each in images):
        causes = "".join(f"; {each}" for each in warnings[:1])
        raise UsageError(f"--lines names no readable image that has a text{causes}")
    settings = config.fold_case, config.glyph_size, config.seed
    learned = runner.run_one(
        learn_transcripts(pictures, sections, generated, classes, base, *settings)
    )
    arrays = learned.read()
    misfits = [images[row] for row in arrays["misfits"].tolist()]
    warnings += [
        f"left out {each.path}: {each.label!r} was not found in it; is it mislabelled?"
        for each in sorted(misfits, key=lambda each: each.path)
    ]
    sources = [
        Source(image_set_name(origin), "", origin.absolute(), fingerprint(list(batch_images(own))))
        for origin, own in listed.items()
    ]
    cut = runner.run_one(transcript_glyphs(learned))
    labels = tuple(read_outcomes(cut)[0])
    texts, before, after = (arrays[key].tolist() for key in ("texts", "before", "after"))
    lesson = LineLesson(
        len(images) - len(misfits),
        tuple(sorted(each.path for each in misfits)),
        tuple(unreadable),
        round(100 * float(np.mean(arrays["texts"] == arrays["after"])), 1) if texts else None,
        _error_rate(texts, after),
        _error_rate(texts, before) if classes.read().classes else None,
    )
    return Transcribed(
        runner.run_one(transcript_words(learned)),
        learned,
        GlyphSet((Member(sources[0], cut, labels, is_from_lines=True),) * bool(labels)),
        [{"name": each.name, "hash": each.content_hash} for each in sources],
        lesson,
        warnings,
    )


def _listed(table: Path) -> list[HashedImage]:
    images = read_transcribed_images(table)
    if len(images) > MAX_TRANSCRIBED_IMAGES:
        raise UsageError(f"{table} is over the limit of {MAX_TRANSCRIBED_IMAGES:,} images to teach")
    return list(map(hash_image, images))


def _error_rate(texts: list[str], answers: list[str]) -> float | None:
    errors = (min(Levenshtein.distance(a, b), len(a)) for a, b in zip(texts, answers, strict=True))
    return round(100 * sum(errors) / max(sum(map(len, texts)), 1), 1) if texts else None


@stage("transcripts", format=ARRAYS)
def learn_transcripts(
    pictures: Shards,
    sections: Mapping[str, Shard[Section]],
    generated: Shards,
    classes: Shard[Model],
    base: Shard[Model] | None,
    fold_case: bool,
    glyph_size: int,
    seed: int,
) -> Section:
    graph, known = sections[network.SECTION].read(), classes.read()
    start, pretrained = (
        LineWords.from_arrays(sections[words.SECTION].read()),
        pretrained_words(graph),
    )
    fold = fold_label if fold_case else str
    pretrained = pretrained.renamed({each: fold(each) for each in pretrained.labels.tolist()})
    labels = set(start.labels.tolist())
    transcripts = [
        Transcript(pixels, split_lines("".join(map(fold, text)), labels))
        for shard in pictures
        for text, pixels in read_pictures(shard)
        if pixels is not None
    ]

    def open_reader(own: LineWords) -> LineReader | None:
        model = replace(known, sections={network.SECTION: graph, words.SECTION: own.arrays()})
        return LineReader(model, Characters()) if "".join(own.labels.tolist()).strip() else None

    opened = network.open_network(graph)
    learner = Learner(
        start, len(base_words(base) or ()), pretrained, read_line_samples(generated), seed
    )
    detector = Detector(sections[text_maps.SECTION].read())
    with progress_bar("transcripts", STEPS) as advance:
        lesson = Teacher(opened, detector, learner, open_reader)(transcripts, advance)
    new = {x for each in lesson.matches for x in each.labels if x.strip()} - labels
    glyphs = cut_characters(lesson.matches, new, opened, Aligner(lesson.words), glyph_size)
    if not (glyphs or known.classes):
        raise UsageError("no character could be made out in the images of --lines")
    trials = lesson.trials
    return {
        **lesson.words.arrays(),
        "parts": lesson.parts,
        "misfits": np.array(lesson.misfits, np.int32),
        "texts": np.array([normalised(each.text) for each in trials], np.str_),
        "before": np.array([each.before for each in trials], np.str_),
        "after": np.array([each.after for each in trials], np.str_),
        "evidence": np.array([each.evidence for each in trials], np.float32),
        "cut-labels": np.array([each.label for each in glyphs], np.str_),
        "cut-shapes": np.array([each.ink.shape for each in glyphs], np.int32),
        "cut-pixels": np.concatenate(
            [np.zeros(0, np.uint8), *(each.ink.ravel() for each in glyphs)]
        ),
    }


@stage("transcript-words", format=ARRAYS)
def transcript_words(learned: Shard[Section]) -> Section:
    return LineWords.from_arrays(learned.read()).arrays()


@stage("glyphs", format=Parquet(GLYPHS))
def transcript_glyphs(learned: Shard[Section]) -> pa.Table:
    arrays = learned.read()
    shapes = arrays["cut-shapes"].reshape(-1, 2)
    inks = np.split(arrays["cut-pixels"], np.cumsum(shapes.prod(axis=1)))
    cut = zip(arrays["cut-labels"].tolist(), inks, shapes, strict=False)
    return glyph_table([Glyph(label, ink.reshape(shape)) for label, ink, shape in cut], [], False)
