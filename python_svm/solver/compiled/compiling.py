"""Numba's compiler, with its code kept on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    """A full disk or another user's files cost a compilation, and not the fit."""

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
