"""Where ngspice is: the program, and its shared library."""

import ctypes.util
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from hoptank.sim.errors import SimulatorError

HOW_TO_INSTALL = (
    "Install it with `sudo apt-get install ngspice libngspice0` (Debian, Ubuntu),"
    " `brew install ngspice libngspice` (macOS) or `conda install -c conda-forge ngspice`"
)
# From the program's prefix. The last is where Windows's two archives put it, when they are unpacked side by side.
_LIBRARIES = (
    "bin/*ngspice*.dll",
    "lib*/libngspice.*",
    "lib/*/libngspice.*",
    "../Spice64_dll/dll-vs/ngspice.dll",
)


def find_ngspice() -> str:
    """The program: `HOPTANK_NGSPICE` if set, otherwise the one in this environment or on the PATH."""
    if given := os.environ.get("HOPTANK_NGSPICE"):
        found, problem = shutil.which(given), f"HOPTANK_NGSPICE is {given}, which is not a program"
    else:
        # On Windows, `ngspice` itself opens a window.
        name = "ngspice_con" if platform.system() == "Windows" else "ngspice"
        found = shutil.which(name, path=Path(sys.prefix, "ngspice", "bin")) or shutil.which(name)
        problem = f"{name} is not installed"
    if not found:
        raise SimulatorError(f"{problem}. {HOW_TO_INSTALL}, or set HOPTANK_NGSPICE to its path")
    return str(Path(found).absolute())


def ngspice_version() -> str:
    """Such as "ngspice 39"."""
    said = subprocess.run([find_ngspice(), "-v"], stdin=subprocess.DEVNULL, capture_output=True)
    return " ".join(["ngspice", *re.findall(r"ngspice-(\S+)", said.stdout.decode(errors="replace"))[:1]])


def find_library() -> str | None:
    """The shared library: `NGSPICE_LIBRARY_PATH` if set, otherwise the one installed with the program."""
    if given := os.environ.get("NGSPICE_LIBRARY_PATH"):
        return given
    prefix = Path(find_ngspice()).resolve().parent.parent
    places = [prefix.glob(pattern) for pattern in _LIBRARIES]
    # Homebrew keeps the program in BREW/Cellar/ngspice/VERSION, and the library in a keg of its own.
    if prefix.match("Cellar/*/*"):
        places += [prefix.parents[2].glob(f"{keg}lib/libngspice.*") for keg in ("opt/libngspice/", "")]
    beside = [str(path) for place in places for path in sorted(place) if path.suffix not in (".a", ".la")]
    if beside or os.environ.get("HOPTANK_NGSPICE"):
        return next(iter(beside), None)
    return ctypes.util.find_library("ngspice")
