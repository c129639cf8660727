"""Read sets of lines with models and with other programs, and score the answers."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import pyarrow as pa

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.inputs.labels import read_transcribed_images
from glyphparts.inputs.text import normalised
from glyphparts.lines.direction import logical_order
from glyphparts.lines.reader import LineReader
from glyphparts.lines.samples import generate_lines
from glyphparts.reports.results import Evaluation
from glyphparts.stages.dataset import GlyphSet
from glyphparts.stages.evaluate import ANSWERS, Answer, answer_table, score
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.model import upgrade_shard
from glyphparts.stages.pictures import PICTURES, hash_image, picture_row, read_pictures
from glyphparts.stages.queries import Query, QuerySet, image_queries
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import Parquet
from glyphparts.storage.model_file import Model
from glyphparts.storage.shards import Shard, fingerprint
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_generator import Mix
from glyphparts.synthesis.line_images import LineImage

METHOD = "read"
# Screens, scans and photographs in about equal shares
_TEST_MIX = Mix(screens=0.25, prints=0.35, dots=0, overlays=0.05, blocky=0, loose=0.2)
_LINES_PER_SHARD = 50


def given_lines(runner: Runner, table: str) -> QuerySet:
    with runner.measure("catalogue"):
        listed = read_transcribed_images(Path(table))
        images = [hash_image(replace(each, label=normalised(each.label))) for each in listed]
    return image_queries(runner, table, images)


def generated_lines(runner: Runner, name: str, fonts: GlyphSet, count: int, seed: int) -> QuerySet:
    """About `count` lines of made-up words, shared among the faces."""
    members = list(fonts.members)[:: max(len(fonts.members) // max(count, 1), 1)] if count else []
    jobs, queries = [], []
    if members:
        each = math.ceil(count / len(members))
        together = math.ceil(_LINES_PER_SHARD / each)
        for place, start in enumerate(range(0, len(members), together)):
            some = members[start : start + together]
            jobs.append(draw_lines([member.shard for member in some], each, name, seed))
            sources = (member.source for member in some for _ in range(each))
            queries += [Query(s.name, s.family, place, row) for row, s in enumerate(sources)]
    return QuerySet(name, tuple(runner.run(jobs)), tuple(queries))


@stage("line-queries", format=Parquet(PICTURES))
def draw_lines(faces: Sequence[Shard[pa.Table]], count: int, name: str, seed: int) -> pa.Table:
    """`count` lines of each face. Sets of different names have different lines."""
    lines: list[LineImage] = []
    for face in faces:
        dice = Dice(int(fingerprint([face, name, seed]), 16))
        lines += islice(
            generate_lines([read_glyphs(face)], _TEST_MIX, dice, roll_call=False), count
        )
    rows = [picture_row(written_text(each), each.image) for each in lines]
    return pa.Table.from_pylist(rows, PICTURES)


def written_text(line: LineImage) -> str:
    return normalised("".join(line.labels[i] for i in logical_order(line.labels)))


def evaluate_lines(
    runner: Runner,
    models: Mapping[str, Shard[Model]],
    sets: Sequence[QuerySet],
    characters: Characters,
) -> list[Evaluation]:
    """Each model on each set that has lines."""
    trials = [
        (name, upgrade_shard(runner, model), queries)
        for name, model in models.items()
        for queries in sets
        if queries.queries
    ]
    jobs = [read_lines(model, characters, shard) for _, model, q in trials for shard in q.shards]
    shards = iter(runner.run(jobs))
    return [
        score(pa.concat_tables(next(shards).read() for _ in queries.shards), name, METHOD, queries)
        for name, _, queries in trials
    ]


@stage("line-predictions", format=Parquet(ANSWERS), holds_gil=True)
def read_lines(model: Shard[Model], characters: Characters, queries: Shard[pa.Table]) -> pa.Table:
    pictures, reader = read_pictures(queries), _open_reader(model, characters)
    images = [pixels for _, pixels in pictures if pixels is not None]

    def answer(pixels: Pixels) -> Answer:
        try:
            reading = reader(pixels)
        except ImageError:
            return None, 0.0
        return reading.text, reading.confidence

    list(map(answer, images[:1]))  # its kernel is compiled or loaded on first use
    started = time.thread_time()
    answers = list(map(answer, images))
    return answer_table(pictures, answers, time.thread_time() - started)


@lru_cache(maxsize=3)
def _open_reader(model: Shard[Model], characters: Characters) -> LineReader:
    return LineReader(model.read(), characters)
