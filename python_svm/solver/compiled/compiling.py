"""Numba's compiler, with its code kept on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import numba
from numba.core.caching import FunctionCache

# Numba notices a change in a function's own file only, not in those of the functions that it calls.
_SOURCES = [crc32(file.read_bytes()) for file in sorted(Path(__file__).parent.glob("*.py"))]


class _OptionalCache(FunctionCache):
    """A full disk or another user's files cost a compilation, and not the fit."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        return *super()._index_key(signature, codegen), *_SOURCES

    @contextmanager
    def _guard_against_spurious_io_errors(self) -> Iterator[None]:
        with suppress(OSError):
            yield


# Sums keep their order: of the compiler's liberties, only fused multiply-adds are allowed.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}
inlined = numba.njit(inline="always", **_OPTIONS)


def compiled(function: Callable) -> Callable:
    """`numba.njit`, with the compiled code kept on disk where that is possible."""
    result = numba.njit(function, nogil=True, **_OPTIONS)
    with suppress(RuntimeError, OSError):  # No folder can be written to.
        result._cache = _OptionalCache(function)  # type: ignore[attr-defined]
    return result
