"""A digest of the code and the packaged data that a function or a class depends on.

It follows names from one top-level definition to the next, through imports, without running
anything. Comments, docstrings, layout and definitions that are never reached do not count.
"""

import sys
import sysconfig
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from glyphparts.stages.definitions import SourceModule
from glyphparts.storage.shards import fingerprint, hash_file

# These decide where, when and how fast a shard is made, but never what it holds.
PLUMBING = (
    "glyphparts.runtime.process_pool",
    "glyphparts.errors",
    "glyphparts.runtime.helpers",
    "glyphparts.runtime.progress",
    "glyphparts.stages.stage",
    "glyphparts.storage.workspace",
    "glyphparts.runtime.workers",
)

_LOADED = time.time()
_LIBRARIES = {sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")}


def dependency_digest(root: Any) -> str | None:
    """None for code that has no source file, such as a function typed at a prompt."""
    if (found := find_dependencies(root)) is None:
        return None
    code, files = found
    return fingerprint([code, [_hash_data(path, path.stat().st_ctime_ns) for path in files]])


@cache
def find_dependencies(root: Any) -> tuple[str, list[Path]] | None:
    """The digest of the code that `root` reaches, and the data files which that code names."""
    loaded = sys.modules.get(root.__module__)
    path = Path(getattr(loaded, "__file__", None) or "")
    is_its_file = not hasattr(root, "__code__") or Path(root.__code__.co_filename) == path
    if path.suffix != ".py" or not is_its_file or not path.is_file():
        return None
    definitions, files = reach(_read_module(root.__module__, path), root.__qualname__)
    return (fingerprint(definitions), sorted(files)) if definitions else None


def reach(start: SourceModule, name: str) -> tuple[dict[str, list[object]], set[Path]]:
    """Every definition that one leads to, by its full name, and the data files that they name."""
    packages = {"glyphparts", start.name.partition(".")[0]}
    definitions: dict[str, list[object]] = {}
    files: set[Path] = set()
    pending, seen = [(start, name)], set()
    while pending:
        module, dotted = pending.pop()
        if (module.name, dotted) in seen or module.name in PLUMBING:
            continue
        seen.add((module.name, dotted))
        head, dot, rest = dotted.partition(".")
        if not head:
            pending += [(module, each) for each in module.names]
            continue
        targets = [target + dot + rest for target in module.imports.get(head, ())]
        if head in module.names and f"{module.name}.{head}" not in definitions:
            definition = module.definition(head)
            # An edit since this process began may or may not be in the code that it runs.
            doubt = _LOADED if _LOADED < module.modified <= time.time() else None
            imports = module.imports.get(head)
            definitions[f"{module.name}.{head}"] = [definition.text, imports, doubt]
            pending += [(module, each) for each in definition.names]
            targets += definition.targets
            for file in _named_files(module, definition.file_patterns):
                if file.suffix == ".py":
                    targets.append(f"{module.package}.{file.stem}")
                else:
                    files.add(file)
        elif head not in module.names:
            targets += [f"{each}.{dotted}" for each in module.imports.get("*", ())]
        pending += filter(None, (_locate(target, packages) for target in targets))
    return definitions, files


def _locate(target: str, packages: set[str]) -> tuple[SourceModule, str] | None:
    """Split a dotted name into a module and a name in it. Installed libraries are not followed."""
    top, *parts = target.split(".")
    module = _find_module(top, top in packages)
    while module and module.is_package and parts:
        if (inner := _find_module(f"{module.name}.{parts[0]}", True)) is None:
            break
        module, parts = inner, parts[1:]
    return (module, ".".join(parts)) if module else None


@cache
def _find_module(name: str, wanted: bool) -> SourceModule | None:
    try:
        spec = find_spec(name)
    except ValueError:  # a module that was made by hand, such as `__main__`
        return None
    if spec is None or not spec.origin or not spec.origin.endswith(".py"):
        return None
    path = Path(spec.origin)
    installed = "site-packages" in path.parts or any(map(path.is_relative_to, _LIBRARIES))
    return _read_module(name, path) if wanted or not installed else None


_read_module = cache(SourceModule)


def _named_files(module: SourceModule, patterns: frozenset[str]) -> Iterator[Path]:
    """The files beside a package's module, or under its `data` folder, that its strings name."""
    top = sys.modules.get(module.package.partition(".")[0])
    if top is None or not patterns:
        return
    data = Path(top.__path__[0], "data")
    for pattern in patterns:
        if "." in pattern and "*" not in pattern:
            yield from filter(Path.is_file, module.path.parent.glob(pattern))
        for path in _list_folder(data):
            inside = path.relative_to(data)
            if any(each.match(pattern) for each in (inside, *inside.parents[:-1])):
                yield path


@cache
def _list_folder(folder: Path) -> list[Path]:
    return list(filter(Path.is_file, folder.rglob("*")))


@lru_cache(maxsize=256)
def _hash_data(path: Path, changed: int) -> str:
    return hash_file(path)
