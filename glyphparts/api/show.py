"""What a model knows, and where it came from."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from glyphparts.api.models import ModelSource, load_model
from glyphparts.classification import CROP_METHODS
from glyphparts.errors import UsageError
from glyphparts.inputs.files import PathName
from glyphparts.inputs.text import spell_code_points
from glyphparts.lines import network, words
from glyphparts.runtime.publish import publish_file
from glyphparts.spotting import SCENE_METHODS
from glyphparts.storage.model_file import Model
from glyphparts.words import templates

_CELL, _EM, _CAPTION = 64, 44, 14  # pixels
_BASELINE = 48


def show(model: ModelSource = None, *, sheet: PathName | None = None) -> dict[str, Any]:
    """The record that `show --json` prints. `sheet` is a PNG file to draw each character in."""
    if sheet is not None and Path(sheet).suffix.lower() != ".png":
        raise UsageError(f"--sheet is a picture to write, so must end in .png: {os.fspath(sheet)}")
    opened = load_model(model)
    if sheet is not None:
        with publish_file(Path(sheet)) as file:
            _draw_sheet(opened).save(file, "PNG")
    sections = opened.sections
    read = sections[words.SECTION]["labels"].tolist() if words.SECTION in sections else []
    taught = {label for each in opened.classes for label in each.labels}
    graph = sections.get(network.SECTION)
    return {
        "model": "(in memory)" if isinstance(model, Model) else os.fspath(model or "bundled"),
        "classes": [
            {"label": each.label, "name": each.name, "twins": list(each.twins)}
            for each in opened.classes
        ],
        "line_characters": sorted(each for each in set(read) - taught if each.strip()),
        "sources": list(opened.sources),
        "network": graph and network.name_of(graph),
        "notice": str(graph["notice"]) if graph and "notice" in graph else None,
        "methods": [
            name
            for name, method in (CROP_METHODS | SCENE_METHODS).items()
            if not method.section or method.section in sections
        ],
        "settings": opened.settings,
    }


def _draw_sheet(model: Model) -> Image.Image:
    """Each class's most typical glyph, on its baseline, over its name or its code point."""
    kept = templates.Templates(**model.sections[templates.SECTION])
    columns = max(math.ceil(len(model.classes) ** 0.5), min(len(model.classes), 16))
    height = _CELL + _CAPTION
    sheet = Image.new("L", (columns * _CELL, -(-len(model.classes) // columns) * height), 255)
    for index, each in enumerate(model.classes):
        cell = Image.new("L", (_CELL, height), 255)
        for row in kept.of_class(index)[:1]:
            glyph = kept.glyph(row)
            scale = min(_EM / float(kept.ems[row]), (_CELL - 4) / max(glyph.ink.shape))
            across, down = np.ceil(np.array(glyph.ink.shape[::-1]) * scale).astype(int).tolist()
            top = _BASELINE - round(glyph.top * glyph.em * scale) if glyph.em else _BASELINE - down
            ink = Image.fromarray(glyph.ink).resize((across, down), Image.Resampling.LANCZOS)
            cell.paste(0, ((_CELL - across) // 2, min(max(top, 0), _CELL - down)), ink)
        caption = each.label if each.label.isascii() else each.name or spell_code_points(each.label)
        ImageDraw.Draw(cell).text((_CELL / 2, _CELL), caption[:12], 110, anchor="ma")
        sheet.paste(cell, (index % columns * _CELL, index // columns * height))
    return sheet
