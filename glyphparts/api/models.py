"""Opening the model that a caller names."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np

from glyphparts.errors import ModelError
from glyphparts.lines import quick
from glyphparts.lines import words as line_words
from glyphparts.parts.cells import CHANNELS
from glyphparts.runtime.progress import log
from glyphparts.storage.model_file import BUNDLED_MODEL, Model, Section, read_model
from glyphparts.words import lexicon, templates
from glyphparts.words.projection import BANKS, DIMENSIONS, PARTS

ModelSource = Model | str | os.PathLike[str] | None

_KINDS_OF_JUNK = 4


def load_model(source: ModelSource = None, *, mapped: bool = True) -> Model:
    """A model file, or the bundled ASCII model when none is named. Raises ModelError.

    A file that is not `mapped` is read whole, and may then be overwritten.
    """
    if isinstance(source, Model):
        return source
    path = BUNDLED_MODEL if source is None else Path(source)
    try:
        model = read_model(path, mapped)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    _check(model, path, {lexicon.SECTION: _words_fit, templates.SECTION: _templates_fit})
    return model


def load_line_model(source: ModelSource, workers: int | None) -> Model:
    """Like `load_model`, but one of format 1 is first taught line words from its templates."""
    model = load_model(source)
    name = "MODEL" if isinstance(source, Model) else os.fspath(source or "bundled")
    if line_words.SECTION in model.sections:
        own = {line_words.SECTION, quick.SECTIONS[line_words.SECTION]}.intersection(model.sections)
        _check(model, name, dict.fromkeys(sorted(own), _line_words_fit))
        return model
    from glyphparts.api.teach import upgraded  # far slower to import than all that reads

    log.info(
        "this model has no line words, so they are taught now; to keep them, run "
        "`glyphparts teach --base %s --out %s`",
        *[shlex.quote(name)] * 2,
    )
    return upgraded(model, workers)


def _check(model: Model, path: object, tests: dict[str, Callable[[Section, int], bool]]) -> None:
    """Kernels check no bounds, and a checksum only says that the bytes are as written."""
    for name, fits in tests.items():
        try:
            if not fits(model.sections[name], len(model.classes)):
                raise ValueError(name)
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is damaged: its {name} are missing or misshapen") from error


def _line_words_fit(arrays: Section, classes: int) -> bool:
    count, _ = arrays["vectors"].shape
    shapes = {"labels": (count,), "biases": (count,), "extents": (count, 2)}
    return bool(
        _has_shapes(arrays, shapes)
        and arrays["labels"].dtype.kind == "U"
        and {"", " "} <= set(arrays["labels"].tolist())
        and all(np.isfinite(arrays[key]).all() for key in ("vectors", "biases"))
    )


def _words_fit(arrays: Section, classes: int) -> bool:
    owners, lanes = arrays["owners"], arrays["words"].shape[2]
    shapes: dict[str, tuple[int, ...]] = {
        "owners": (len(owners),),
        "centres": (len(owners), DIMENSIONS * PARTS),
        "words": (len(owners), DIMENSIONS, max(lanes // PARTS, 1) * PARTS),
        "sharpness": (),
    }
    inputs = CHANNELS
    for bank, (window, _, _, outputs) in enumerate(BANKS):
        shapes |= {f"filters{bank}": (window**2 * inputs, outputs), f"biases{bank}": (inputs,)}
        inputs = outputs
    return bool(
        _has_shapes(arrays, shapes)
        and owners.dtype == np.int32
        and owners.min() >= -_KINDS_OF_JUNK
        and 0 <= owners.max() < classes
    )


def _templates_fit(arrays: Section, classes: int) -> bool:
    kept = templates.Templates(**arrays)
    count = len(kept)
    shapes = {"classes": (count,), "shapes": (count, 2), "starts": (count,), "metrics": (count, 5)}
    return bool(
        _has_shapes(arrays, shapes)
        and all(each.min() >= 0 for each in (kept.classes, kept.starts, kept.shapes - 1))
        and kept.classes.max() < classes
        and (kept.starts + kept.shapes.prod(axis=1)).max() <= len(kept.pixels)
    )


def _has_shapes(arrays: Section, shapes: dict[str, tuple[int, ...]]) -> bool:
    return all(arrays[key].shape == shape for key, shape in shapes.items())
