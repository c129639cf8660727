"""Files that hold a record for each image: the truth of scenes, or another program's answers."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from glyphparts.errors import UsageError
from glyphparts.inputs.labels import LABEL_HEADINGS, PATH_HEADINGS
from glyphparts.inputs.tables import read_table
from glyphparts.inputs.text import read_text
from glyphparts.runtime.progress import log

Record = Mapping[str, Any]


def read_records(path: Path) -> list[Record]:
    """From JSON Lines with an `image` in each, or from a `path,label` table."""
    if path.suffix.lower() in (".csv", ".tsv"):
        rows = read_table(path, {"path": PATH_HEADINGS, "label": LABEL_HEADINGS})
        return [{"image": row.cells[0], "label": row.cells[1]} for row in rows]
    records: list[Record] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            record = json.loads(line) if line.strip() else {"image": ""}
        except ValueError:
            record = None
        if not isinstance(record, dict) or not isinstance(record.get("image"), str):
            raise UsageError(f'{path}, line {number}: not a JSON object with an "image"')
        if record["image"]:
            records.append(record)
    return records


class PathEndings:
    """Paths, found by their ends: another program may have run in any folder."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in dict.fromkeys(paths):
            for ending in _endings(path):
                self._by_ending[ending].append(path)

    def closest(self, path: str) -> tuple[list[str], int]:
        """The paths that share the longest ending with this one, and that ending's length."""
        ending = next((each for each in _endings(path) if each in self._by_ending), ())
        return self._by_ending.get(ending, []), len(ending)


def _endings(path: str) -> list[tuple[str, ...]]:
    parts = PurePosixPath(path.replace("\\", "/")).parts
    return [parts[at:] for at in range(len(parts))]


def match_records(path: Path, images: Sequence[str]) -> list[Record]:
    """A file's record for each image; empty where it has none."""
    endings = PathEndings(images)
    best: dict[str, tuple[int, Record]] = {}
    for record in read_records(path):
        found, length = endings.closest(record["image"])
        if len(found) > 1:
            raise UsageError(f"{path}: {record['image']} could be several images; give its folder")
        if found and length > best.get(found[0], (0, {}))[0]:
            best[found[0]] = (length, record)
    if not best:
        raise UsageError(f"{path} names none of the images, such as {images[0]}")
    if missing := len(set(images) - best.keys()):
        log.warning("%s has no answer for %d images, which count as wrong", path, missing)
    return [best.get(image, (0, {}))[1] for image in images]
