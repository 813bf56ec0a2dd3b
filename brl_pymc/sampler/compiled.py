"""How the sampler's functions are compiled."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import event

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]

# Nothing compiled allocates, so reference counting (_nrt) would be pure cost.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "forceinline": True,
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function into its compiled callers: a call would cost as much as its work."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, **_OPTIONS}
    return cast(F, njit(**options)(function))


def entry[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls; it releases the GIL and is cached on disk."""
    # Numba notices edits to this function's file only, not to the kernels that it calls.
    function.__qualname__ += f"_{_DIGEST}"
    return cast(F, njit(cache=True, nogil=True, **_OPTIONS)(function))


class _Notice(event.Listener):
    """Explains the one long wait. Loading from the cache on disk is no compile event."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func.__qualname__.endswith(_DIGEST):
            self.given = True
            logging.getLogger(__name__).warning(
                "Compiling the sampler for this computer; that takes some seconds, once."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
