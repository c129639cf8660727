"""The model that is served, which may be replaced at any time, and its readers."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from glyphparts.api.classify import Classifier
from glyphparts.api.models import load_line_model, load_model
from glyphparts.api.read import LineReader
from glyphparts.api.reading import Reader
from glyphparts.api.spot import Spotter
from glyphparts.errors import GlyphpartsError
from glyphparts.runtime.progress import log
from glyphparts.storage.model_file import BUNDLED_MODEL

KINDS: dict[str, Any] = {"classify": Classifier, "read": LineReader, "spot": Spotter}
_KEPT_READERS = 16


class Opened:
    """One version of a model. A request keeps the one that it began with."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # In memory, as a mapped file that is then copied over would end the process.
        self.model = load_line_model(load_model(path, mapped=False), None)
        self.reader = lru_cache(_KEPT_READERS)(self._reader)
        for kind in KINDS:  # so that a damaged file is refused before any request meets it
            self.reader(kind)

    def _reader(self, kind: str, **options: Any) -> Reader[Any, Any]:
        reader: Reader[Any, Any] = KINDS[kind](self.model, **options, workers=1)
        return reader


class ServedModel:
    def __init__(self, path: Path | None) -> None:
        self.given = path
        self._watched, self._lock = path or BUNDLED_MODEL, threading.Lock()
        self._version, self._opened = self._stat(), Opened(self._watched)

    def current(self) -> Opened:
        """While one request opens a new file, the others go on with the old model."""
        version = self._stat()
        if version not in (None, self._version) and self._lock.acquire(blocking=False):
            try:
                self._version, self._opened = version, Opened(self._watched)
            except GlyphpartsError as error:
                self._version = version
                log.warning("still serving the earlier model: %s", error)
            finally:
                self._lock.release()
        return self._opened

    def use(self, path: Path) -> None:
        """Serve another file, until the watched one is replaced."""
        with self._lock:
            self._opened = Opened(path)

    def _stat(self) -> tuple[int, ...] | None:
        try:
            status = self._watched.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
