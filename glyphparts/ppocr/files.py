"""Where PP-OCR's files come from: PaddlePaddle's own repositories, or a folder."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from glyphparts.errors import UsageError

NAME = "ppocr"
_RECOGNISER = "PP-OCRv6_small_rec_onnx", "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
_DETECTOR = "PP-OCRv6_small_det_onnx", "28fe5895c24fd108c19eb3e8479f4ab385fbfc62"
# Each file's repository and revision, its name there, and its SHA-256
PINNED = (
    (*_RECOGNISER, "inference.onnx",
     "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"),
    (*_DETECTOR, "inference.onnx",
     "d73e0058b7a8086bbd57f3d10b8bcd4ff95363f67e06e2762b5e814fe9c9410e"),
    (*_RECOGNISER, "inference.yml",
     "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1"),
)  # fmt: skip


class Files(NamedTuple):
    recogniser: Path
    detector: Path | None
    characters: Path | None  # RapidOCR's copy lists them in the recogniser itself


def find_files(source: str) -> Files:
    """`source` is `NAME`, which downloads them once, or a folder."""
    if source == NAME:
        return Files(*(_download(*each) for each in PINNED))
    folder = Path(source).expanduser()
    if not folder.is_dir():
        raise UsageError(f"--network is glyphparts, {NAME} or a folder, and {source} is none")
    graphs = sorted([*folder.glob("*.onnx"), *folder.glob("*/*.onnx")], key=_newest_last)

    def last(kind: str) -> Path | None:
        named = [each for each in graphs if kind in _name(each).lower()]
        return named[-1] if named else None

    recogniser = last("rec") or (graphs[0] if len(graphs) == 1 else None)
    if recogniser is None:
        raise UsageError(
            f"{source} has no recogniser: an .onnx file or folder with rec in its name"
        )
    listing = recogniser.with_suffix(".yml")
    return Files(recogniser, last("det"), listing if listing.is_file() else None)


def _name(graph: Path) -> str:
    return graph.parent.name if graph.stem == "inference" else graph.name


def _newest_last(graph: Path) -> tuple[bool, str]:
    return "v6" in _name(graph), _name(graph)


def _download(repository: str, revision: str, name: str, sha256: str) -> Path:
    import pooch

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = f"{hub}/PaddlePaddle/{repository}/resolve/{revision}/{name}"
    folder = pooch.os_cache("glyphparts") / repository
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, sha256, name, folder, progressbar=sys.stderr.isatty()))
    except ValueError:
        raise UsageError(f"{url} is not the file that was expected, so it was not kept") from None
    except OSError:
        raise UsageError(
            f"cannot download {url}; when offline, give --network a folder that holds PP-OCRv6's "
            "ONNX files, such as RapidOCR's `models`"
        ) from None
