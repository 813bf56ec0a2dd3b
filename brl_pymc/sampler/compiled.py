"""How the sampler's functions are compiled."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from numba import njit

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]

# Nothing compiled allocates, so reference counting (_nrt) is pure cost, as are Python wrappers.
_INNER = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only compiled code calls."""
    return cast(F, njit(error_model="numpy", **_INNER)(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a kernel into each of its callers, because a call would cost as much as its work."""
    return cast(F, njit(error_model="numpy", forceinline=True, **_INNER)(function))


def entry[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls; it releases the GIL and is cached on disk."""
    # Numba notices edits to this function's file only, not to the kernels that it calls.
    function.__qualname__ += f"_{_DIGEST}"
    options = {"cache": True, "nogil": True, "no_cfunc_wrapper": True}
    return cast(F, njit(error_model="numpy", **options)(function))
