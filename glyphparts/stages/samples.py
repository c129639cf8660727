"""Sample shards: the dense parts of distorted glyphs, before any learned projection."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from glyphparts.glyph import Glyph, Indices
from glyphparts.parts.cells import CELL_SHAPE, Cells
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import Parquet, column_to_rows, rows_to_column
from glyphparts.storage.model_file import Model
from glyphparts.storage.shards import Shard, fingerprint
from glyphparts.synthesis.crops import CHARACTER
from glyphparts.synthesis.crops.samples import augment
from glyphparts.words import templates

SAMPLES = pa.schema(
    [
        ("label", pa.string()),  # of the glyph that it was made from
        ("kind", pa.int32()),  # 0 for a character; the rest are kinds of junk
        ("cells", pa.binary()),  # 12 x 12 x 9 bytes
    ]
)
_FORMAT = Parquet(SAMPLES, bulky=True)


@stage("augmented-parts", format=_FORMAT)
def augment_glyphs(glyphs: Shard[pa.Table], turn: int, copies: int, seed: int) -> pa.Table:
    return _sample_table(read_glyphs(glyphs), copies, [glyphs, turn, seed])


@stage("replayed-parts", format=_FORMAT)
def replay_templates(base: Shard[Model], rows: Sequence[int], copies: int, seed: int) -> pa.Table:
    """Samples of a base model's templates, which stand in for the fonts that it was taught."""
    model = base.read()
    kept = templates.Templates(**model.sections[templates.SECTION])
    glyphs = [kept.glyph(row, model.classes[kept.classes[row]].label) for row in rows]
    return _sample_table(glyphs, copies, [base, rows, seed])


def _sample_table(glyphs: Sequence[Glyph], copies: int, seeds: object) -> pa.Table:
    cells, sources, kinds = augment(glyphs, copies, int(fingerprint(seeds), 16))
    labels = pa.array([glyph.label for glyph in glyphs], pa.string()).take(sources)
    return pa.table([labels, kinds, rows_to_column(cells)], schema=SAMPLES)


def read_samples(shard: Shard[pa.Table], class_of: Mapping[str, int]) -> tuple[Cells, Indices]:
    """Each sample's cells and owner: its class, or minus its kind of junk."""
    table = shard.read()
    labels = table["label"].combine_chunks().dictionary_encode()
    classes = np.array([class_of[label] for label in labels.dictionary.to_pylist()], np.int32)
    kinds = table["kind"].to_numpy()
    owners = np.where(kinds == CHARACTER, classes[labels.indices.to_numpy()], -kinds)
    return column_to_rows(table["cells"], np.uint8, *CELL_SHAPE), owners
