"""From a configuration's fonts and images to distinct faces and hashed images."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from importlib import metadata
from pathlib import Path

from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.fonts.catalogue import Catalogue, catalogue_fonts
from glyphparts.inputs.labels import read_labelled_images
from glyphparts.progress import log
from glyphparts.stages.pictures import HashedImage, hash_image
from glyphparts.stages.runner import Runner
from glyphparts.workers import thread_map

_DPKG_LISTS = Path("/var/lib/dpkg/info")
_PACKAGED_SUFFIXES = (".ttf", ".otf", ".ttc")


def catalogue_faces(runner: Runner, config: Config) -> Catalogue:
    """Faces in the order of their content, so that no result depends on file names."""
    with runner.measure("catalogue"):
        found = catalogue_fonts(_expand_packages(config.fonts), thread_map)
    patterns = [pattern.casefold() for pattern in config.exclude_families]
    faces = [
        face
        for face in found.faces
        if not any(fnmatchcase(face.family.casefold(), pattern) for pattern in patterns)
    ]
    return Catalogue(sorted(faces, key=lambda face: face.content_hash), found.skipped)


def catalogue_images(runner: Runner, source: str | Path) -> list[HashedImage]:
    with runner.measure("catalogue"):
        return list(map(hash_image, read_labelled_images(Path(source))))


def _expand_packages(sources: Sequence[str]) -> list[str | Path]:
    """Replace `pypi:NAME` and `debian:NAME` by the font files of those installed packages."""
    expanded: list[str | Path] = []
    missing: dict[str, list[str]] = {"pypi": [], "debian": []}
    for source in sources:
        kind, colon, name = source.partition(":")
        if not colon or kind not in missing:
            expanded.append(source)
            continue
        try:
            files = _python_files(name) if kind == "pypi" else _debian_files(name)
            expanded += sorted(path for path in files if path.suffix.lower() in _PACKAGED_SUFFIXES)
        except (metadata.PackageNotFoundError, FileNotFoundError):
            missing[kind].append(name)
    if missing["debian"]:
        raise UsageError(
            f"fonts are missing; run `sudo apt install {' '.join(missing['debian'])}`, "
            "or name other fonts with --fonts"
        )
    if missing["pypi"]:
        log.warning(
            "going on without %d font packages (%s, ...); the `demo` extra installs the demo's",
            len(missing["pypi"]),
            missing["pypi"][0],
        )
    return expanded


def _python_files(package: str) -> Iterator[Path]:
    return (Path(file.locate()) for file in metadata.distribution(package).files or ())


def _debian_files(package: str) -> Iterator[Path]:
    listed = (_DPKG_LISTS / f"{package}.list").read_text(encoding="utf-8").splitlines()
    return filter(Path.is_file, map(Path, listed))
