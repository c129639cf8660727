"""Glyph shards: one face's characters, or one batch of labelled images, cut to their ink."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from glyphparts.errors import FontError
from glyphparts.fonts.face import Face
from glyphparts.fonts.render import render_glyphs
from glyphparts.glyph import Glyph
from glyphparts.stages.stage import Provisional, stage
from glyphparts.storage.formats import Parquet
from glyphparts.storage.shards import InputFile, Shard

LABELS_PER_SHARD = 256

_METRICS = ("em", "left", "top", "advance", "space")

GLYPHS = pa.schema(
    [
        ("label", pa.string()),
        ("skipped", pa.string()),  # why there is no glyph; the rest of the row is then null
        ("name", pa.string()),
        ("height", pa.int32()),
        ("width", pa.int32()),
        ("ink", pa.binary()),  # height x width bytes of coverage
        *((metric, pa.float64()) for metric in _METRICS),
    ]
)
_OUTCOMES = Parquet(GLYPHS, columns=("label", "skipped"))


@dataclass(frozen=True, slots=True)
class SharedFace:
    """A face that any worker can open."""

    file: InputFile
    index: int
    instance: int | None


def fold_label(label: str) -> str:
    """One label for both cases. ß, whose capital is two letters, stays."""
    return label.upper() if len(label.upper()) == len(label) else label


@stage("glyphs", format=Parquet(GLYPHS))
def render_face(face: SharedFace, labels: Sequence[str], size: int, fold_case: bool) -> pa.Table:
    try:
        with face.file.reading() as path:
            located = Face(path, face.index, face.instance, "", "", "", "")
            glyphs, skipped = render_glyphs(located, labels, size)
    except FontError as error:
        failed = [(label, str(error)) for label in labels]
        raise Provisional(glyph_table([], failed, fold_case)) from error
    table = glyph_table(glyphs, list(skipped.items()), fold_case)
    if "damaged" in skipped.values():
        raise Provisional(table)
    return table


@stage("chosen-glyphs", format=Parquet(GLYPHS))
def choose_glyphs(glyphs: Shard[pa.Table], rows: Sequence[int]) -> pa.Table:
    """Some of the glyphs that `read_glyphs` gives."""
    table = glyphs.read()
    return table.filter(table["skipped"].is_null()).take(list(rows))


def glyph_table(
    glyphs: Sequence[Glyph], skipped: Sequence[tuple[str, str]], fold_case: bool
) -> pa.Table:
    """A shard's content, from glyphs and from (label, reason) pairs."""
    label_of = fold_label if fold_case else str
    rows = [
        {
            "label": label_of(glyph.label),
            "name": glyph.name,
            "height": glyph.ink.shape[0],
            "width": glyph.ink.shape[1],
            "ink": glyph.ink.tobytes(),
            **{metric: getattr(glyph, metric) for metric in _METRICS},
        }
        for glyph in glyphs
    ]
    rows += [{"label": label_of(label), "skipped": reason} for label, reason in skipped]
    return pa.Table.from_pylist(rows, GLYPHS)


def read_glyphs(shard: Shard[pa.Table]) -> list[Glyph]:
    return [
        Glyph(
            row["label"],
            np.frombuffer(bytearray(row["ink"]), np.uint8).reshape(row["height"], row["width"]),
            row["name"],
            *(row[metric] for metric in _METRICS),
        )
        for row in shard.read().to_pylist()
        if row["skipped"] is None
    ]


def read_outcomes(shard: Shard[pa.Table]) -> tuple[list[str], list[str]]:
    """The labels of a shard's glyphs, and the reason for each skipped one."""
    table = replace(shard, format=_OUTCOMES).read().to_pydict()
    rows = list(zip(table["label"], table["skipped"], strict=True))
    return [label for label, why in rows if why is None], [why for _, why in rows if why]
