"""COCO object detection: a category for each class, and an annotation for each character."""

import json
import shutil
from collections.abc import Iterable, Sequence
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Any

from glyphparts.errors import UsageError
from glyphparts.inputs.coco import CocoIds
from glyphparts.inputs.origins import origin_record
from glyphparts.lines.results import UNKNOWN, Character
from glyphparts.runtime.progress import log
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
        readable = ((at, each) for at, each in enumerate(results, 1) if each.error is None)
        for place, (image_id, result) in enumerate(readable):
            image = {"id": image_id, "file_name": result.image}
            image |= {"width": result.width, "height": result.height}
            image |= {key: value for key, value in origin_record(result).items() if key != "image"}
            out.write(_item(image, place))
            for each in (x for x in result.characters if x.label != UNKNOWN):
                number = next(numbers)
                links = {"id": number, "image_id": image_id, "category_id": ids[each.label]}
                annotations.write(_item(links | _shape(result, each), number - 1))
        out.write('\n],\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, out)
    out.write("\n]}\n")


def write_coco_results(results: Iterable[SpotResult], truth: CocoIds, out: IO[str]) -> None:
    """The list that pycocotools' `loadRes` takes. It refers to the truth by the truth's own ids."""
    places = count()
    strangers: list[str] = []
    matched = False
    out.write("[")
    for result in (each for each in results if each.error is None):
        image_id = truth.image_id(result.image, result.page)
        if image_id is None:
            strangers.append(result.image)
            continue
        matched = True
        for each in result.characters:
            if each.label in truth.categories:
                links = {"image_id": image_id, "category_id": truth.categories[each.label]}
                out.write(_item(links | _shape(result, each), next(places)))
    out.write("\n]\n")
    if strangers and not matched:
        raise UsageError(f"{truth.path} names none of the images, such as {strangers[0]}")
    if strangers:
        log.warning(
            "left out %d images that %s does not name, such as %s",
            len(strangers),
            truth.path,
            strangers[0],
        )


def _item(item: dict[str, Any], place: int) -> str:
    return (",\n" if place else "\n") + json.dumps(item)


def _shape(result: SpotResult, character: Character) -> dict[str, Any]:
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = character.quad
    return {
        "bbox": list(result.box([character])),
        "segmentation": [[ax, ay, bx, by, cx, cy, dx, dy]],
        "area": round(abs((cx - ax) * (dy - by) - (cy - ay) * (dx - bx)) / 2, 1),
        "iscrowd": 0,
        "score": character.confidence,
    }
