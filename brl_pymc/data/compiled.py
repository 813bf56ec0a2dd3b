"""How the package's kernels are compiled. Importing this imports Numba."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import event
from numba.extending import overload

# Nothing compiled allocates, so reference counting (_nrt) would be pure cost.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "forceinline": True,
}
_INNER: Any = {"no_cpython_wrapper": True, **_OPTIONS}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function into its compiled callers: a call would cost as much as its work."""
    return cast(F, njit(**_INNER)(function))


def routine[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that kernels call, and that is too long to be worth a copy in each."""
    return cast(F, njit(**_INNER | {"forceinline": False})(function))


def entry[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls; it releases the GIL and is cached on disk."""
    # Numba notices edits to this function's file only, not to the kernels that it calls.
    function.__qualname__ += f"_{_digest(function.__module__.split('.')[1])}"
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles
        compiled.enable_caching()
    return cast(F, compiled)


def by_type(function: Callable[..., Any]) -> Any:
    """A kernel with a body for each class of named tuple that its first argument may have.

    Decorate each body with ``function.register(class)``. Only those in use are compiled.
    """
    bodies: dict[type, Callable[..., Any]] = {}
    overload(function, _INNER, strict=False)(lambda *given: bodies[given[0].instance_class])
    vars(function)["register"] = lambda kind: partial(bodies.setdefault, kind)
    return function


@cache
def _digest(folder: str) -> str:
    folders = [folder, "families"] if folder == "sampler" else [folder]
    paths = sorted(p for f in folders for p in (Path(__file__).parents[1] / f).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


class _Notice(event.Listener):
    """Explains the one long wait. Loading from the cache on disk is no compile event."""

    given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("brl_pymc.sampler"):
            self.given = True
            logging.getLogger(__name__).warning(
                "Compiling the sampler for this computer; that takes some seconds, once."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
