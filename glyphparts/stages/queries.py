"""Sets of pictures to be read, with what is known of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import pyarrow as pa

from glyphparts.glyph import Pixels
from glyphparts.runtime.progress import log
from glyphparts.stages.dataset import Member
from glyphparts.stages.pictures import (
    HashedImage,
    batch_images,
    distort_pictures,
    draw_glyphs,
    load_images,
    read_errors,
    read_pictures,
)
from glyphparts.stages.runner import Runner
from glyphparts.storage.runs import SkippedRecord, printable
from glyphparts.storage.shards import Shard
from glyphparts.synthesis.distortions import Distortion

_SMALLEST_BATCH = 128  # searches are batched, and so much faster for many images at once


@dataclass(frozen=True, slots=True)
class Query:
    source: str  # the face's name, or the image's path
    family: str
    shard: int
    row: int


@dataclass(frozen=True)
class QuerySet:
    name: str
    shards: tuple[Shard[pa.Table], ...] = ()
    queries: tuple[Query, ...] = ()  # one for each row of each shard, in order

    def __add__(self, other: Self) -> Self:
        moved = (replace(each, shard=each.shard + len(self.shards)) for each in other.queries)
        return replace(self, shards=self.shards + other.shards, queries=(*self.queries, *moved))

    def picture(self, index: int) -> Pixels | None:
        query = self.queries[index]
        return _pictures(self.shards[query.shard])[query.row][1]

    def distorted(self, runner: Runner, distortion: Distortion, seed: int) -> Self:
        jobs = [distort_pictures(shard, distortion, seed) for shard in self.shards]
        return replace(self, shards=tuple(runner.run(jobs)))


_pictures = lru_cache(maxsize=16)(read_pictures)


def glyph_queries(runner: Runner, name: str, members: Sequence[Member]) -> QuerySet:
    batches = list(_batch_members(members))
    shards = runner.run([draw_glyphs([member.shard for member in batch]) for batch in batches])
    queries = (
        Query(source.name, source.family, place, row)
        for place, batch in enumerate(batches)
        for row, source in enumerate(member.source for member in batch for _ in member.labels)
    )
    return QuerySet(name, tuple(shards), tuple(queries))


def image_queries(runner: Runner, name: str, images: Sequence[HashedImage]) -> QuerySet:
    batches = list(batch_images(images))
    shards = runner.run([load_images(batch) for batch in batches])
    queries = (
        Query(printable(image.path.absolute()), image.content_hash, place, row)
        for place, batch in enumerate(batches)
        for row, image in enumerate(batch)
    )
    return QuerySet(name, tuple(shards), tuple(queries))


def unreadable_images(queries: QuerySet) -> list[SkippedRecord]:
    """The images that could not be read, and so count as wrong. Each gets a warning."""
    errors = (error for shard in queries.shards for error in read_errors(shard))
    unreadable = [
        SkippedRecord(path=query.source, reason=error)
        for query, error in zip(queries.queries, errors, strict=True)
        if error
    ]
    for image in unreadable:
        log.warning("%s: %s", image.path, image.reason)
    return unreadable


def _batch_members(members: Sequence[Member]) -> Iterator[list[Member]]:
    batch: list[Member] = []
    for member in members:
        batch.append(member)
        if sum(len(each.labels) for each in batch) >= _SMALLEST_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch
