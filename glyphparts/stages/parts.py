"""Part shards: the plain descriptors of one shard of glyphs, before anything is learned."""

import numpy as np
import pyarrow as pa

from glyphparts.parts.describer import PICTURE_SIDE, Describer, GlyphParts
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import Parquet
from glyphparts.storage.shards import Shard

PARTS = pa.schema(  # one row for each glyph, in the glyph shard's order
    [
        ("label", pa.string()),
        ("count", pa.int32()),
        ("length", pa.int32()),
        ("descriptors", pa.binary()),  # uint8 (count, length)
        ("places", pa.binary()),  # float32 (count, 3)
        ("picture", pa.binary()),  # uint8 (32, 32)
    ]
)


@stage("parts", format=Parquet(PARTS, bulky=True), holds_gil=True)
def extract_parts(glyphs: Shard[pa.Table], describer: Describer) -> pa.Table:
    rows = []
    for glyph in read_glyphs(glyphs):
        parts = describer(glyph.ink)
        arrays = (parts.descriptors, parts.places, parts.picture)
        cells = (glyph.label, *parts.descriptors.shape, *(each.tobytes() for each in arrays))
        rows.append(dict(zip(PARTS.names, cells, strict=True)))
    return pa.Table.from_pylist(rows, PARTS)


def read_parts(shard: Shard[pa.Table]) -> list[tuple[str, GlyphParts]]:
    """Each glyph's label and parts."""
    return [
        (
            row["label"],
            GlyphParts(
                np.frombuffer(row["descriptors"], np.uint8).reshape(row["count"], row["length"]),
                np.frombuffer(row["places"], np.float32).reshape(-1, 3),
                np.frombuffer(row["picture"], np.uint8).reshape(PICTURE_SIDE, PICTURE_SIDE),
            ),
        )
        for row in shard.read().to_pylist()
    ]
