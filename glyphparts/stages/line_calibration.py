"""The calibration of a model's line reader, and its words for untaught characters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from glyphparts.glyph import Glyph
from glyphparts.inputs.charsets import Characters
from glyphparts.inputs.text import normalised
from glyphparts.lines import calibration, network, words
from glyphparts.lines.calibration import Calibration
from glyphparts.lines.direction import logical_order
from glyphparts.lines.reader import LineReader
from glyphparts.lines.results import UNKNOWN
from glyphparts.lines.samples import generate_lines
from glyphparts.lines.unknown import unknown_words
from glyphparts.stages.glyphs import fold_label
from glyphparts.stages.line_words import Shards, read_line_samples
from glyphparts.stages.networks import pretrained_words
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS
from glyphparts.storage.model_file import Model, Section
from glyphparts.storage.shards import Shard
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_generator import Mix
from glyphparts.words import templates

# Harder than the lines of teaching, as a fit needs mistakes
_MIX = Mix(screens=0.2, prints=0.2, dots=0, overlays=0.05, blocky=0, loose=0.2)
_SLOW_WORDS = 1500  # as many take as long as the network does
_MOST_FACES, _TAUGHT_LINES = 18, 400


@stage("line-calibration", format=ARRAYS, holds_gil=True)
def calibrate_lines(
    classes: Shard[Model],
    sections: Mapping[str, Shard[Section]],
    generated: Shards,
    trials: Shard[Section] | None,
    count: int,
    fold_case: bool,
    seed: int,
) -> Section:
    """`sections` add to those of `classes`, so that it has templates, line words and a network.

    `trials` holds readings of the user's own lines, which have the last word.
    """
    model, added = classes.read(), {name: shard.read() for name, shard in sections.items()}
    # A few lines of every shard, as each may hold another face or another script
    share = max(_TAUGHT_LINES // max(len(generated), 1), 1)
    parts = [x.parts for shard in generated for x in read_line_samples([shard])[:share]]
    parts += [trials.read()["parts"]] if trials else []
    arrays = calibrate(
        replace(model, sections={**model.sections, **added}), parts, count, fold_case, seed
    )
    if trials is None:
        return arrays
    own = trials.read()
    right = (own["texts"] == own["after"]).tolist()
    return {
        **arrays,
        **Calibration.from_arrays(arrays).fitted(own["evidence"].tolist(), right).arrays(),
    }


def calibrate(
    model: Model, parts: list[np.ndarray], count: int, fold_case: bool, seed: int
) -> Section:
    """On `count` new lines in the model's templates, and the `parts` of taught ones."""
    graph = model.sections[network.SECTION]
    taught = words.LineWords.from_arrays(model.sections[words.SECTION])
    count = max(round(count / (1 + len(taught) / _SLOW_WORDS)), 1)
    lines = list(islice(generate_lines(_faces(model), _MIX, Dice(seed), roll_call=False), count))
    pretrained = pretrained_words(graph)
    if fold_case:
        pretrained = pretrained.renamed({x: fold_label(x) for x in pretrained.labels.tolist()})
    unknown = unknown_words(
        pretrained, taught, np.concatenate(parts, dtype=np.float32), seed
    ).arrays()

    start = Calibration()
    sections = {**model.sections, calibration.SECTION: {**unknown, **start.arrays()}}
    reader = LineReader(replace(model, sections=sections), Characters())
    firsts = {twin: each.label for each in model.classes for twin in each.twins}
    evidence, right = [], []
    for line in lines:
        reading = reader(line.image)
        if UNKNOWN not in reading.text:  # such a reading has no confidence to calibrate
            truth = normalised("".join(line.labels[i] for i in logical_order(line.labels)))
            evidence.append(reading.evidence)
            right.append("".join(firsts.get(x, x) for x in reading.text) == truth)
    # Real lines are no easier than those in the taught glyphs, so these may only add doubt. Only
    # half of it counts, as made-up text has ties between look-alikes that real words settle.
    pairs = zip(start.fitted(evidence, right), start, strict=True)
    fitted = Calibration(*((min(found, usual) + usual) / 2 for found, usual in pairs))
    return {**unknown, **fitted.arrays()}


def _faces(model: Model) -> Sequence[Sequence[Glyph]]:
    """Each class's first template, then each one's second, and so on."""
    kept = templates.Templates(**model.sections[templates.SECTION])
    rows = [(kept.of_class(i), each.label) for i, each in enumerate(model.classes)]
    count = min(max(len(own) for own, _ in rows), _MOST_FACES)
    return [
        [kept.glyph(own[face % len(own)], label) for own, label in rows if own]
        for face in range(count)
    ]
