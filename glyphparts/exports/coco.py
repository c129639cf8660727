"""COCO object detection: a category for each class, and an annotation for each character."""

import json
import shutil
from collections.abc import Iterable, Sequence
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Any

from glyphparts.lines.results import Character
from glyphparts.spotting.results import SpotResult


def write_coco(results: Iterable[SpotResult], labels: Sequence[str], out: IO[str]) -> None:
    """Category ids follow `labels`, from 1, so that one model always gives the same ids."""
    ids = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}
    categories = [{"id": number, "name": label} for label, number in ids.items()]
    # ASCII escapes throughout: pycocotools opens files in the locale's encoding.
    out.write('{"info": {"description": "glyphparts"}, "licenses": [],\n')
    out.write(f'"categories": {json.dumps(categories)},\n"images": [')
    numbers = count(1)
    with TemporaryFile("w+") as annotations:  # they wait on disk until the images are listed
        for image_id, result in enumerate((each for each in results if each.error is None), 1):
            image = {"id": image_id, "file_name": result.image}
            image |= {"width": result.width, "height": result.height}
            out.write(_item(image | ({"page": result.page} if result.page else {})))
            for each in result.characters:
                links = {"id": next(numbers), "image_id": image_id, "category_id": ids[each.label]}
                annotations.write(_item(links | _shape(result, each)))
        out.write('\n],\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, out)
    out.write("\n]}\n")


def _item(item: dict[str, Any]) -> str:
    return ("\n" if item["id"] == 1 else ",\n") + json.dumps(item)


def _shape(result: SpotResult, character: Character) -> dict[str, Any]:
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = character.quad
    return {
        "bbox": list(result.box([character])),
        "segmentation": [[ax, ay, bx, by, cx, cy, dx, dy]],
        "area": round(abs((cx - ax) * (dy - by) - (cy - ay) * (dx - bx)) / 2, 1),
        "iscrowd": 0,
        "score": character.confidence,
    }
