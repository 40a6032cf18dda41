"""The process that runs a partitioned deck in ngspice's shared library: `python -m hoptank.sim.ngspice.worker FOLDER`.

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

# Every noise source takes a new sample at the same time, so a few of them show when that happens.
_WATCHED_SOURCES = 8
# A step within this factor of the limit is left alone, since it may be the one that ends on a breakpoint.
_STEP_SLACK = 1.1
# The place from which ngspice calls `_limit_step` when it is about to take a step.
_BEFORE_STEP = 0


class Driver(NgSpiceShared):  # type: ignore[misc]
    """PySpice's binding, with compiled callbacks and a step limit in place of its own."""

    def __init__(self, instructions: Instructions, out: BinaryIO) -> None:
        self.instructions, self.out = instructions, out
        self.forecast = Forecast(len(instructions.followed), instructions.rate, instructions.volts)
        self.row: Array | None = None
        super().__init__()

    def _init_ngspice(self, send_data: bool) -> None:
        library = self._ngspice_shared
        self.callbacks = log, stop, start, point, limit_step = [
            ffi.callback(kind, function, onerror=_exit_on_error)
            for kind, function in (
                ("SendChar *", self._log),
                ("ControlledExit *", lambda status, *_: os._exit(status or 1)),
                ("SendInitData *", self._start),
                ("SendData *", self._point),
                ("GetSyncData *", self._limit_step),
            )
        ]
        memory = ffi.from_buffer(self.forecast.memory)
        library.ngSpice_Init(log, ffi.NULL, stop, point, start, ffi.NULL, memory)
        source_volts = ffi.cast("GetVSRCData *", callbacks.source_volts.address)
        library.ngSpice_Init_Sync(source_volts, ffi.NULL, limit_step, ffi.NULL, memory)
        self.gather = ffi.cast("void (*)(void *, void *, long long, void *)", callbacks.gather.address)

    def simulate(self, deck: str) -> None:
        # PySpice's own `run` takes any note on stderr for a failure. The caller judges by the data instead.
        self.load_circuit(deck)
        self._ngspice_shared.ngSpice_Command(b"run")

    def _log(self, message: Any, *_: Any) -> int:
        print(ffi.string(message).decode(errors="replace").partition(" ")[2], flush=True)
        return 0

    def _start(self, plot: Any, *_: Any) -> int:
        vectors = plot.vecs[0 : plot.veccount]
        names = (ffi.string(vector.vecname).decode(errors="replace").lower() for vector in vectors)
        place = {name.removeprefix("v(").removesuffix(")"): k for k, name in enumerate(names)}
        saved = ["time", *(node for node in self.instructions.saved if node in place)]
        self.columns = len(saved)
        self.noise = np.flatnonzero([node.startswith("n") for node in saved])[:_WATCHED_SOURCES]
        self.wanted = np.array([place[node] for node in saved + self.instructions.followed], dtype=np.int64)
        self.out.write(raw_header(saved))
        return 0

    def _point(self, point: Any, *_: Any) -> int:
        row = np.empty(len(self.wanted))
        self.gather(point.vecsa, ffi.from_buffer(self.wanted), len(row), ffi.from_buffer(row))
        new_noise = self.row is not None and bool((row[self.noise] != self.row[self.noise]).any())
        self.forecast.update(row[0], row[self.columns :], new_noise)
        self.row = row
        self.out.write(row[: self.columns].data)
        return 0

    def _limit_step(
        self, time: float, step: Any, last_step: float, redo: int, library: int, place: int, _: Any
    ) -> int:
        if place == _BEFORE_STEP and step[0] > _STEP_SLACK * self.forecast.longest_step:
            step[0] = self.forecast.longest_step
        return redo


def _exit_on_error(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    """An exception can't cross the library, and ngspice would carry on regardless."""
    print(f"Error: {kind.__name__}: {error}", flush=True)
    os._exit(1)


def main(folder: Path) -> None:
    instructions = Instructions(**json.loads((folder / "loop.json").read_text()))
    includes = Path.cwd()
    # The library has no -n. It reads the first .spiceinit that it finds, so give it an empty one.
    (folder / ".spiceinit").touch()
    os.chdir(folder)
    os.environ["SPICE_USERINIT_DIR"] = str(folder)
    NgSpiceShared.LIBRARY_PATH = instructions.library.replace("{", "{{").replace("}", "}}")
    # On Windows, PySpice looks under this for the code models.
    NgSpiceShared.NGSPICE_PATH = Path(instructions.library).parent.parent
    with (folder / "out.raw").open("wb", buffering=0) as out:
        try:
            driver = Driver(instructions, out)
        # The second is for a library that loads, but lacks ngspice's functions.
        except (OSError, AttributeError) as error:
            reason = str(error).partition("  Additionally")[0]
            sys.exit(
                f"Error: ngspice's shared library {instructions.library} won't load. Set NGSPICE_LIBRARY_PATH to one"
                f" that does, or pass --loop closed. The loader says: {reason}"
            )
        os.chdir(includes)
        driver.simulate((folder / "deck.cir").read_text(encoding="utf-8"))
    # Exit at once, because the library is slow to free a large circuit.
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
