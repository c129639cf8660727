"""Picture shards: labelled images as they are, or glyphs drawn as images to be read."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import read_image
from glyphparts.inputs.labels import LabelledImage
from glyphparts.parts.normalise import glyph_from_image
from glyphparts.stages.glyphs import GLYPHS, glyph_table, read_glyphs
from glyphparts.stages.stage import Provisional, stage
from glyphparts.storage.formats import Parquet
from glyphparts.storage.shards import ChangedInputError, Shard, hash_file
from glyphparts.synthesis.distortions import Distortion, on_paper

PICTURES = pa.schema(
    [
        ("label", pa.string()),
        ("error", pa.string()),  # why there is no picture
        ("shape", pa.list_(pa.int32())),
        ("pixels", pa.binary()),
    ]
)

_MEAN_BATCH = 128
_LARGEST_BATCH = 256
_MOST_PIXELS = 1024**2  # far more than any method looks at; it bounds a shard's size


@dataclass(frozen=True, slots=True)
class HashedImage:
    """A labelled image, known to the cache by its content and label alone."""

    path: Path
    label: str
    content_hash: str

    @property
    def fingerprint(self) -> str:
        return f"{self.content_hash} {self.label}"


def hash_image(image: LabelledImage) -> HashedImage:
    return HashedImage(image.path, image.label, _content_hash(image.path))


def _content_hash(path: Path) -> str:
    try:
        return hash_file(path)
    except OSError as error:  # loading it will record the cause
        return f"{error.errno:032x}"


def batch_images(images: Iterable[HashedImage]) -> Iterator[list[HashedImage]]:
    """Cut where the content says so: a new image then changes one batch, not all after it."""
    batch: list[HashedImage] = []
    for image in sorted(images, key=lambda each: each.fingerprint):
        batch.append(image)
        if int(image.content_hash, 16) % _MEAN_BATCH == 0 or len(batch) == _LARGEST_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


@stage("images", format=Parquet(PICTURES), local=True, holds_gil=True)
def load_images(images: Sequence[HashedImage]) -> pa.Table:
    rows = []
    for image in images:
        try:
            rows.append(picture_row(image.label, _bounded(read_image(image.path))))
        except ImageError as error:
            rows.append({"label": image.label, "error": str(error)})
        if _content_hash(image.path) != image.content_hash:
            raise ChangedInputError.of(image.path)
    table = pa.Table.from_pylist(rows, PICTURES)
    if any("error" in row for row in rows):
        raise Provisional(table)
    return table


@stage("glyphs", format=Parquet(GLYPHS))
def cut_glyphs(pictures: Shard[pa.Table], size: int, fold_case: bool) -> pa.Table:
    glyphs, skipped = [], []
    for label, pixels in read_pictures(pictures):
        if pixels is None:
            skipped.append((label, "unreadable"))
        elif (glyph := glyph_from_image(pixels, label, size)) is None:
            skipped.append((label, "blank"))
        else:
            glyphs.append(glyph)
    return glyph_table(glyphs, skipped, fold_case)


@stage("queries", format=Parquet(PICTURES))
def draw_glyphs(shards: Sequence[Shard[pa.Table]]) -> pa.Table:
    glyphs = (glyph for shard in shards for glyph in read_glyphs(shard))
    rows = [picture_row(glyph.label, on_paper(glyph.ink)) for glyph in glyphs]
    return pa.Table.from_pylist(rows, PICTURES)


@stage("distorted-queries", format=Parquet(PICTURES))
def distort_pictures(pictures: Shard[pa.Table], distortion: Distortion, seed: int) -> pa.Table:
    rows = pictures.read().to_pylist()
    for place, (label, pixels) in enumerate(read_pictures(pictures)):
        if pixels is not None:
            # Seeded by the picture, so that it is distorted alike whatever else is in the set.
            rng = np.random.default_rng([zlib.crc32(pixels.data), seed])
            rows[place] = picture_row(label, distortion.apply(pixels, rng))
    return pa.Table.from_pylist(rows, PICTURES)


def read_pictures(shard: Shard[pa.Table]) -> list[tuple[str, Pixels | None]]:
    """Each row's label and picture; None for an image that could not be read."""
    return [
        (row["label"], None)
        if row["error"]
        else (row["label"], np.frombuffer(bytearray(row["pixels"]), np.uint8).reshape(row["shape"]))
        for row in shard.read().to_pylist()
    ]


def read_errors(shard: Shard[pa.Table]) -> list[str | None]:
    """For each row, why it has no picture."""
    table = replace(shard, format=Parquet(PICTURES, columns=("error",))).read()
    return list(table["error"].to_pylist())


def picture_row(label: str, pixels: Pixels) -> dict[str, object]:
    return {"label": label, "shape": pixels.shape, "pixels": pixels.tobytes()}


def _bounded(pixels: Pixels) -> Pixels:
    scale = (_MOST_PIXELS / (pixels.shape[0] * pixels.shape[1])) ** 0.5
    if scale >= 1:
        return pixels
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
