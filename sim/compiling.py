"""The one set of compiler options that every kernel uses, and the key under which its machine code is cached."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
import numpy as np
import scipy
from numba.core import event
from numba.extending import register_jitable

# circuit/ and sim/ are side by side, in a checkout and when installed.
_ROOT = Path(__file__).parent.parent
# An import statement's module and names. Parsing each file in full would slow every start.
_IMPORT = re.compile(r"(?:from|import) (hoptank[\w.]*)(?: import (\([^)]*\)|.*))?")
# Kernels take their work space as arguments. That lets numba's reference counting go (`_nrt`),
# which would otherwise cost a small network more than its arithmetic does.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel[Function: Callable[..., Any]](function: Function, *, inline: bool = False) -> Function:
    """Compile on first use and cache on disk."""
    compiler = numba.njit(nogil=True, forceinline=inline, **_OPTIONS)
    return cast(Function, _cached(compiler(_keyed(function))))


def helper[Function: Callable[..., Any]](function: Function, *, inline: bool = False) -> Function:
    """Compile into the kernels that call it. To Python it stays a plain function.

    The code that unpacks a tape from Python takes longer to compile than most functions do, so a helper has none.
    """
    return cast(Function, register_jitable(forceinline=inline, **_OPTIONS)(_keyed(function)))


def cache_key(module: str) -> str:
    """A digest of all that can be compiled into a module's kernels.

    numba notices a change to a kernel's own file or to numba, but not to a function or a constant from elsewhere.
    Those can come only from a library, or from the modules that this one imports, directly or through others.
    """
    modules = [module, __name__]
    for name in modules:
        modules += sorted(_imports(name).difference(modules))
    versions = (library.__version__ for library in (llvmlite, np, scipy))
    return hashlib.sha256("\0".join([*versions, *map(_source, modules)]).encode()).hexdigest()[:16]


@cache
def _imports(module: str) -> set[str]:
    """The modules of hoptank that a module imports."""
    found = set()
    for origin, names in _IMPORT.findall(_source(module)):
        found |= {origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))}
    return set(filter(_source, found))


@cache
def _source(name: str) -> str:
    """The text of a module or a package, or nothing if the name is that of something else."""
    path = _ROOT.joinpath(*name.split(".")[1:])
    files = (path.with_suffix(".py"), path / "__init__.py")
    return "".join(file.read_text(encoding="utf-8") for file in files if file.is_file())


def _keyed[Function: Callable[..., Any]](function: Function) -> Function:
    """numba names a cache's files after the function, so the key goes in that name."""
    function.__qualname__ = f"{function.__name__}_{cache_key(function.__module__)}"
    return function


def _cached(compiled: Any) -> Any:
    """Keep the machine code on disk, unless neither the install nor the home folder can be written."""
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper for inner loops, where passing it a whole tape would cost more than running it."""
    return helper(function, inline=True)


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
