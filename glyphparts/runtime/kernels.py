"""The decorator for numba kernels: compiled on first use, cached on disk, free of the GIL."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import caching

from glyphparts.runtime.progress import log

# The `fastmath` for kernels that call, or are called by, other kernels. It lets min and max
# vectorise and changes no value. Each caller gets its own optimised copy of a callee, and the first
# copy loaded serves all, so full fastmath would make results depend on a process's history.
FINITE = {"nnan", "ninf", "nsz"}

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from glyphparts([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_before_compiling: list[Callable[[], None]] = []
_compiled_elsewhere: dict[str, Callable[[], None]] = {}


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Like `numba.njit`, whose options it takes.

    A caller optimises all of its callees again, so give `inline="always"` to a kernel that mostly
    chains others. That costs nothing at run time, and saves up to a second of the first call.
    """
    options["no_cfunc_wrapper"] = True  # no C code calls them
    options.setdefault("fastmath", False)  # or it takes that of whichever caller comes first

    def compile_lazily(function: Function) -> Function:
        dispatcher: Any = njit(nogil=True, **options)(function)
        try:
            dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
        except RuntimeError:  # no folder can be written to, as in a read-only container
            dispatcher._cache = _NoCache()
        return cast(Function, dispatcher)

    return compile_lazily


@contextmanager
def on_compiling(callback: Callable[[], None]) -> Iterator[None]:
    """Call back once, should the enclosed work find a kernel that is not in the cache."""
    _before_compiling.append(callback)
    try:
        yield
    finally:
        with suppress(ValueError):
            _before_compiling.remove(callback)


def await_compiling(module: str, wait: Callable[[], None]) -> None:
    """Another process is compiling a module's kernels, and has done when `wait` returns."""
    _compiled_elsewhere[module] = wait


@cache
def _source_digest(path: Path) -> bytes:
    """Of a module and of ours that it imports.

    A kernel has its callees and constants compiled in, but numba watches only the kernel's own
    file. After an upgrade it would go on running old code, and give wrong answers in silence.
    """
    sources: dict[Path, bytes] = {}
    pending = [path]
    while pending:
        if (file := pending.pop()) not in sources:
            sources[file] = file.read_bytes()
            for module, names in _IMPORT.findall(sources[file]):
                stem = _PACKAGE.joinpath(*module.decode().split("."))
                if not stem.is_dir():
                    pending.append(stem.with_suffix(".py"))
                    continue
                members = ["__init__", *re.findall(r"\w+", names.decode())]
                pending += filter(Path.is_file, (stem / f"{name}.py" for name in members))
    return hashlib.sha256(b"".join(sources.values())).digest()


class _ImportsStamp:
    _py_file: str

    def get_source_stamp(self) -> bytes:
        return _source_digest(Path(self._py_file))


class _Implementation(caching.CompileResultCacheImpl):
    # NUMBA_CACHE_DIR, else beside the source, else the user's cache for a read-only installation.
    _locator_classes: Any = tuple(
        type(place.__name__, (_ImportsStamp, place), {})
        for place in (
            caching.UserProvidedCacheLocator,
            caching.InTreeCacheLocator,
            caching.UserWideCacheLocator,
        )
    )


class _Cache(caching.FunctionCache):
    _impl_class = _Implementation

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        if compiled is None and (wait := _compiled_elsewhere.pop(self._py_func.__module__, None)):
            wait()
            return self.load_overload(sig, target_context)
        if compiled is None:
            _announce("it takes some seconds, and only the first time")
            while _before_compiling:
                _before_compiling.pop()()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next call its time, not this one its answer
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


class _NoCache(caching.NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce("set NUMBA_CACHE_DIR to a writable folder, or every call will")


@cache
def _announce(advice: str) -> None:
    log.info("compiling for this processor; %s", advice)
