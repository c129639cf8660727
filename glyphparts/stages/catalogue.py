"""From a configuration's fonts and images to distinct faces and hashed images."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from glyphparts.config import Config, load_config
from glyphparts.errors import UsageError
from glyphparts.fonts.catalogue import Catalogue, catalogue_fonts, installed_font_folders
from glyphparts.fonts.face import Face
from glyphparts.fonts.families import family_key, matches_family
from glyphparts.inputs.labels import read_labelled_images
from glyphparts.runtime.progress import log
from glyphparts.runtime.workers import thread_map
from glyphparts.stages.pictures import HashedImage, hash_image
from glyphparts.stages.runner import Runner

_DPKG_LISTS = Path("/var/lib/dpkg/info")
_PACKAGED_SUFFIXES = (".ttf", ".otf", ".ttc", ".otb", ".pcf.gz")


def with_default_fonts(config: Config) -> Config:
    """A run that is given no data takes the demo's fonts, as far as installed, and the system's."""
    if config.fonts or config.images or config.transcripts:
        return config
    demo = load_config("demo")
    fonts = [*demo.fonts, *installed_font_folders()]
    return config.updated(
        fonts=fonts, exclude_families=config.exclude_families + demo.exclude_families
    )


def includes_demo_fonts(config: Config) -> bool:
    """Such a run must work on whatever is installed, as the user chose no fonts."""
    return set(load_config("demo").fonts) <= set(config.fonts)


def catalogue_faces(runner: Runner, config: Config) -> Catalogue:
    """Faces in the order of their content, so that no result depends on file names."""
    with runner.measure("catalogue"):
        found = catalogue_fonts(_expand_packages(config.fonts), thread_map)
    faces = [f for f in found.faces if not matches_family(f.family, config.exclude_families)]
    faces.sort(key=lambda face: face.content_hash)
    return Catalogue(list(_cap_families(faces, config.faces_per_family)), found.skipped)


def _cap_families(faces: Sequence[Face], limit: int | None) -> Iterator[Face]:
    seen = Counter[str]()
    for face in faces:
        seen[key := family_key(face.family)] += 1
        if limit is None or seen[key] <= limit:
            yield face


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
            expanded += sorted(
                path for path in files if path.name.lower().endswith(_PACKAGED_SUFFIXES)
            )
        except metadata.PackageNotFoundError, FileNotFoundError:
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
