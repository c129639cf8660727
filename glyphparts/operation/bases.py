"""Making a model fit to be a base: for another network, or for fewer characters."""

from dataclasses import replace

import numpy as np

from glyphparts.inputs.charsets import Characters
from glyphparts.lines import calibration, network, quick, words
from glyphparts.spotting import text_maps
from glyphparts.storage.model_file import Model
from glyphparts.words import lexicon, templates

_JUNK = -1


def without_lines(model: Model) -> Model:
    """Its line words can then be taught anew, from its templates."""
    dropped = {each.SECTION for each in (network, words, calibration, text_maps)}
    dropped.update(quick.SECTIONS.values())
    return replace(
        model, sections={x: own for x, own in model.sections.items() if x not in dropped}
    )


def with_only(model: Model, characters: Characters) -> Model:
    """The words of the other classes stay, for what is no character."""
    wanted = characters.allowed(model.classes)
    moved = np.where(wanted, np.cumsum(wanted) - 1, _JUNK).astype(np.int32)
    known, kept = (dict(model.sections[each.SECTION]) for each in (lexicon, templates))
    known["owners"] = np.where(known["owners"] < 0, known["owners"], moved[known["owners"].clip(0)])
    rows = wanted[kept["classes"]]
    kept = {key: array if key == "pixels" else array[rows] for key, array in kept.items()}
    kept["classes"] = moved[kept["classes"]]
    classes = tuple(
        each for each, is_wanted in zip(model.classes, wanted, strict=True) if is_wanted
    )
    sections = {**model.sections, lexicon.SECTION: known, templates.SECTION: kept}
    return replace(model, classes=classes, sections=sections)
