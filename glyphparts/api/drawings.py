"""The folder of `spot --draw`."""

import os
from collections import Counter
from pathlib import Path

from PIL import Image

from glyphparts.inputs.images import Page
from glyphparts.runtime.publish import publish_file

_DRAWN = ".spotted"


class Drawings:
    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder).resolve()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._stems: Counter[str] = Counter()

    def holds(self, path: Path) -> bool:
        return path.stem.endswith(_DRAWN) and path.parent.resolve() == self._folder

    def new_stem(self, name: str) -> str:
        """A name for an image's drawing that no earlier image has taken."""
        stem = wanted = os.fsdecode(os.fsencode(Path("stdin" if name == "-" else name).stem)[:200])
        while self._stems[stem.casefold()]:
            self._stems[wanted.casefold()] += 1
            stem = f"{wanted}-{self._stems[wanted.casefold()]}"
        self._stems[stem.casefold()] = 1
        return stem

    def save(self, picture: Image.Image, stem: str, page: Page) -> None:
        number = f".page{page.page}" if page.page else ""
        is_photograph = page.name.lower().endswith((".jpg", ".jpeg", ".heic"))
        suffix, format = (".jpg", "JPEG") if is_photograph else (".png", "PNG")
        with publish_file(self._folder / f"{stem}{number}{_DRAWN}{suffix}", sync=False) as file:
            picture.save(file, format, quality=90, compress_level=3)
