"""The decorator for numba kernels: compiled on first use, cached on disk, free of the GIL."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import caching

from glyphparts.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# The `fastmath` for kernels that call, or are called by, other kernels. It lets min and max
# vectorise and changes no value. Each caller gets its own optimised copy of a callee, and the first
# copy loaded serves all, so full fastmath would make results depend on a process's history.
FINITE = {"nnan", "ninf", "nsz"}

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"^from glyphparts\.([\w.]+) import", re.MULTILINE)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Like `numba.njit`, whose options it takes."""
    options.setdefault("fastmath", False)  # or it takes that of whichever caller comes first

    def compile_lazily(function: Function) -> Function:
        dispatcher: Any = njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
        dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
        return cast(Function, dispatcher)

    return compile_lazily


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
            for name in _IMPORT.findall(sources[file]):
                stem = _PACKAGE.joinpath(*name.decode().split("."))
                pending.append(stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py"))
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
        if compiled is None:
            _announce()
        return compiled


@cache
def _announce() -> None:
    log.info("compiling for this processor; it takes some seconds, and only the first time")
