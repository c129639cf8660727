"""The ids that a COCO data set gives its images and categories."""

import json
from pathlib import Path

from glyphparts.errors import UsageError
from glyphparts.inputs.records import PathEndings
from glyphparts.inputs.text import parse_label, read_text


class CocoIds:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            truth = json.loads(read_text(path))
            self.categories = {parse_label(c["name"]): c["id"] for c in truth["categories"]}
            self._images = {(i["file_name"], i.get("page")): i["id"] for i in truth["images"]}
            self._names = PathEndings(name for name, _ in self._images)
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise UsageError(
                f"{path} is not a COCO data set, with `images` that have an `id` and a "
                "`file_name`, and `categories` that have an `id` and a `name`"
            ) from error

    def image_id(self, image: str, page: int | None) -> int | str | None:
        names, _ = self._names.closest(image)
        if len(names) > 1:
            raise UsageError(f"{image} could be several images of {self.path}; give its folder")
        return self._images.get((names[0], page)) if names else None
