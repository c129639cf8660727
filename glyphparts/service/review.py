"""A folder under review: its images' readings, and teaching from the corrections."""

import os
import threading
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from glyphparts.errors import GlyphpartsError, ImageError, UsageError, missing_library
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import find_images, read_image
from glyphparts.inputs.labels import resolve_listed_path
from glyphparts.lines.results import UNKNOWN
from glyphparts.runtime.progress import watching_progress
from glyphparts.runtime.workers import use_workers
from glyphparts.service import corrections
from glyphparts.service.readers import Opened, ServedModel

MAX_IMAGES = 20_000
_LINE_ROWS, _LINE_ASPECT = 100, 3.0  # a lower or a longer image is taken for one line
_SURE = 0.5

Record = dict[str, Any]


class Review:
    def __init__(self, folder: Path, served: ServedModel) -> None:
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder")
        self._folder, self._served = folder.resolve(), served
        self.table, self._lock = self._folder / corrections.NAME, threading.Lock()
        if self.table.is_symlink():
            raise UsageError(f"{self.table} is a link; put the file itself there")
        corrections.read_corrections(self.table)  # a fault in it is told now
        self._readings: dict[str, tuple[object, Record]] = {}
        self._reading: threading.Thread | None = None
        self._names = self._list()
        self.teaching: Record = {"state": "idle"}

    def path_of(self, name: str) -> Path | None:
        path = self._folder / name
        return path if name in self._names and self._holds(path) else None

    def listing(self, refresh: bool) -> tuple[list[Record], int]:
        """The readings so far, the least sure first, and how many are still to come."""
        with self._lock:
            if refresh:
                self._names = self._list()
            opened, names = self._served.current(), self._names
            known = {x: self._readings.get(x, (None, {})) for x in names}
            stale = [x for x, (key, _) in known.items() if key != (opened, names[x])]
            if stale and not (self._reading and self._reading.is_alive()):
                self._reading = threading.Thread(
                    target=self._read, args=[opened, stale], daemon=True
                )
                self._reading.start()
        saved = corrections.read_corrections(self.table)
        done = set(names).difference(stale)
        records = [known[x][1] | {"correction": saved.get(x)} for x in names if x in done]
        records.sort(key=lambda x: (x["correction"] is not None, "error" in x, x["confidence"]))
        return records, len(stale)

    def start_teaching(self) -> None:
        with self._lock:
            if self.teaching["state"] == "running":
                return
            if not (saved := corrections.read_corrections(self.table)):
                raise UsageError("confirm or correct some readings first")
            if outside := [x for x in saved if not self._holds(resolve_listed_path(x, self.table))]:
                raise UsageError(
                    f"{corrections.NAME} names {outside[0]}, which is outside the folder"
                )
            self.teaching = {"state": "running", "step": "starting"}
        threading.Thread(target=self._teach, daemon=True).start()

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._folder)

    def _list(self) -> dict[str, int]:
        """Each image, with the time of its last change."""
        paths = list(islice(map(Path, find_images([self._folder])), MAX_IMAGES + 1))
        if len(paths) > MAX_IMAGES:
            raise UsageError(f"{self._folder} is over the page's limit of {MAX_IMAGES:,} images")
        usable = (x for x in paths if self._holds(x) and str(x).isprintable() and x.is_file())
        return {x.relative_to(self._folder).as_posix(): x.stat().st_mtime_ns for x in usable}

    def _read(self, opened: Opened, names: list[str]) -> None:
        with use_workers(1):
            for name in names:
                key, record = (
                    (opened, self._names.get(name)),
                    {"path": name, "text": "", "confidence": 0.0},
                )
                try:
                    record |= _reading(opened, read_image(self._folder / name))
                except ImageError as error:
                    record["error"] = str(error)
                self._readings[name] = key, record

    def _teach(self) -> None:
        def show(step: str, done: int, total: int | None) -> None:
            self.teaching = {"state": "running", "step": step, "done": done, "total": total}

        outcome: Record = {
            "state": "failed",
            "error": "teaching stopped; the service's log says why",
        }
        try:
            from glyphparts.api.teach import teach

            # Always from the given model, so that no correction is learned twice.
            base, out = self._served.given or "bundled", next(self._free_names())
            with watching_progress(show):
                lesson = teach(out=out, base=base, lines=self.table).lines
            assert lesson
            self._served.use(out)
            outcome = {"state": "done", "model": str(out), "images": lesson.images}
            outcome |= {"before": lesson.earlier_error_rate, "after": lesson.error_rate}
            outcome["misfits"] = [each.name for each in (*lesson.misfits, *lesson.unreadable)]
        except (GlyphpartsError, OSError) as error:
            outcome["error"] = str(error)
        except ModuleNotFoundError as error:
            outcome["error"] = missing_library(error)
        finally:
            self.teaching = outcome

    def _free_names(self) -> Iterator[Path]:
        beside = self._served.given or self._folder / "bundled.model"
        names = (beside.with_name(f"{beside.stem}-taught-{number}.model") for number in count(1))
        return (each for each in names if not os.path.lexists(each))


def _reading(opened: Opened, image: Pixels) -> Record:
    """As one line if it may be one, and else as a whole picture."""
    height, width = image.shape[:2]
    result = opened.reader("read").read_now(image)[0]
    is_line = height < _LINE_ROWS or width > _LINE_ASPECT * height
    if result.error or not (is_line or (result.text and result.confidence > _SURE)):
        spotted = opened.reader("spot").read_now(image)[0]
        result = spotted if spotted.text.strip(UNKNOWN) else result
    return {"text": result.text or "", "confidence": result.confidence}
