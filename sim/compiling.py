"""The one set of compiler options that every kernel uses."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.ccallback import CFunc

from hoptank.circuit.model import neuron

Function = TypeVar("Function", bound=Callable[..., Any])

# numba drops a cached kernel when its own file changes, but not when a kernel that it calls does.
_SOURCES = [*sorted(Path(__file__).parent.glob("reference/**/*.py")), Path(neuron.__file__)]
_EDITION = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def kernel(function: Function, *, inline: bool = False) -> Function:
    """Compile on first use and cache on disk.

    Kernels take their work space as arguments. That lets numba's reference counting go (`_nrt`),
    which would otherwise cost a small network more than its arithmetic does.
    """
    fast = {"contract", "reassoc", "arcp", "nsz"}
    function.__qualname__ = f"{function.__name__}_{_EDITION:08x}"
    compiler = numba.njit(nogil=True, error_model="numpy", fastmath=fast, forceinline=inline, _nrt=False)
    return cast(Function, _cached(compiler(function)))


def callback(*arguments: Any, returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function for C to call at its `address`."""

    def compiled(function: Callable[..., Any]) -> Any:
        result = _cached(CFunc(function, (arguments, returns), locals={}, options={}))
        result.compile()
        return result

    return compiled


def _cached(compiled: Any) -> Any:
    """Keep the machine code on disk, unless neither the install nor the home folder can be written."""
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def inlined(function: Function) -> Function:
    """A kernel for inner loops, where passing it a whole tape would cost more than running it."""
    return kernel(function, inline=True)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause when a kernel is not in the cache."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("hoptank."):
            self.said = True
            logging.getLogger("hoptank").info("compiling the integrator; later runs reuse it")

    def on_end(self, ended: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Announcer())
