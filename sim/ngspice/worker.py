"""The process that runs an opened deck in ngspice's shared library: `python -m hoptank.sim.ngspice.worker FOLDER`.

It reads `deck.cir` and `loop.json` in the folder and writes `out.raw` there, as the ngspice program
would. A crash or a leak in the library ends with this process.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PySpice.Spice.NgSpice.Shared import NgSpiceShared, ffi

from hoptank.circuit.values import Array
from hoptank.sim.ngspice import callbacks
from hoptank.sim.ngspice.forecast import Forecast
from hoptank.sim.ngspice.partition import Instructions
from hoptank.sim.ngspice.raw import raw_header


class Driver(NgSpiceShared):  # type: ignore[misc]
    """PySpice's binding, with compiled callbacks and a step limit in place of its own."""

    def __init__(self, loop: Instructions, out: BinaryIO) -> None:
        self.loop, self.out = loop, out
        self.forecast = Forecast(len(loop.followed), rate=loop.rate, volts=loop.volts)
        self.row: Array | None = None
        super().__init__()

    def _init_ngspice(self, send_data: bool) -> None:
        library = self._ngspice_shared
        self.callbacks = say, stop, start, point, pace = [
            ffi.callback(kind, function, onerror=_abandon)
            for kind, function in (
                ("SendChar *", self._say),
                ("ControlledExit *", lambda status, *_: os._exit(status or 1)),
                ("SendInitData *", self._start),
                ("SendData *", self._point),
                ("GetSyncData *", self._pace),
            )
        ]
        memory = ffi.from_buffer(self.forecast.memory)
        library.ngSpice_Init(say, ffi.NULL, stop, point, start, ffi.NULL, memory)
        follow = ffi.cast("GetVSRCData *", callbacks.follow.address)
        library.ngSpice_Init_Sync(follow, ffi.NULL, pace, ffi.NULL, memory)
        self.gather = ffi.cast("void (*)(void *, void *, long long, void *)", callbacks.gather.address)

    def simulate(self, deck: str) -> None:
        # PySpice's own `run` takes any note on stderr for a failure. The caller judges by the data instead.
        self.load_circuit(deck)
        self._ngspice_shared.ngSpice_Command(b"run")

    def _say(self, message: Any, *_: Any) -> int:
        print(ffi.string(message).decode(errors="replace").partition(" ")[2], flush=True)
        return 0

    def _start(self, plot: Any, *_: Any) -> int:
        names = (
            ffi.string(plot.vecs[k].vecname).decode(errors="replace").lower() for k in range(plot.veccount)
        )
        place = {name.removeprefix("v(").removesuffix(")"): k for k, name in enumerate(names)}
        saved = ["time", *(node for node in self.loop.saved if node in place)]
        self.columns = len(saved)
        self.noise = np.flatnonzero([node.startswith("n") for node in saved])[:8]
        self.wanted = np.array([place[node] for node in saved + self.loop.followed], dtype=np.int64)
        self.out.write(raw_header(saved))
        return 0

    def _point(self, point: Any, *_: Any) -> int:
        row = np.empty(len(self.wanted))
        self.gather(point.vecsa, ffi.from_buffer(self.wanted), len(row), ffi.from_buffer(row))
        kinked = self.row is not None and bool((row[self.noise] != self.row[self.noise]).any())
        self.forecast.learn(row[0], row[self.columns :], kinked)
        self.row = row
        self.out.write(row[: self.columns].data)
        return 0

    def _pace(
        self, time: float, step: Any, last_step: float, redo: int, library: int, place: int, _: Any
    ) -> int:
        # Place 0 is before a step. A step that is only just too long may be the one that ends on a breakpoint.
        if place == 0 and step[0] > 1.1 * self.forecast.longest_step:
            step[0] = self.forecast.longest_step
        return redo


def _abandon(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    """An exception can't cross the library, and ngspice would carry on regardless."""
    print(f"Error: {kind.__name__}: {error}", flush=True)
    os._exit(1)


def main(folder: Path) -> None:
    loop = Instructions(**json.loads((folder / "loop.json").read_text()))
    includes = Path.cwd()
    # The library has no -n. It reads the first .spiceinit that it finds, so give it an empty one.
    (folder / ".spiceinit").touch()
    os.chdir(folder)
    os.environ["SPICE_USERINIT_DIR"] = str(folder)
    NgSpiceShared.LIBRARY_PATH = loop.library.replace("{", "{{").replace("}", "}}")
    # On Windows, PySpice looks under this for the code models.
    NgSpiceShared.NGSPICE_PATH = Path(loop.library).parent.parent
    with (folder / "out.raw").open("wb", buffering=0) as out:
        try:
            driver = Driver(loop, out)
        # The second is for a library that loads, but lacks ngspice's functions.
        except (OSError, AttributeError) as error:
            reason = str(error).partition("  Additionally")[0]
            sys.exit(
                f"Error: ngspice's shared library {loop.library} won't load. Set NGSPICE_LIBRARY_PATH to one that"
                f" does, or pass --loop closed. The loader says: {reason}"
            )
        os.chdir(includes)
        driver.simulate((folder / "deck.cir").read_text(encoding="utf-8"))
    # Taking a large circuit apart takes the library longer than leaving does.
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
