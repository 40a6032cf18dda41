"""One deck in ngspice's shared library, stepping in time with others."""

import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from PySpice.Spice.NgSpice.Shared import NgSpiceShared, ffi

from hoptank.circuit.values import Array
from hoptank.sim.ngspice.callbacks import source_callback
from hoptank.sim.ngspice.raw import VALUE_BYTES

#: Called with the time reached and the step that ngspice would take next. Returns the step to take.
type Meeting = Callable[[float, float], float]
# The places from which ngspice asks about the step: before it takes one, and once it has judged one.
_BEFORE_STEP, _AFTER_STEP = 0, 1
# ngspice at most doubles its step. Where it would, its error estimate has room for more.
_DOUBLING = 1.99
# Less than this share of a step is rounding.
_ROUNDING = 1e-6


class Section(NgSpiceShared):  # type: ignore[misc]
    """PySpice's binding, with faster callbacks in place of its own. A process can hold only one."""

    def __init__(self, library: str, forecast: Array) -> None:
        """`forecast` is where the external sources read their values."""
        self.forecast = ffi.from_buffer(forecast)
        NgSpiceShared.LIBRARY_PATH = library.replace("{", "{{").replace("}", "}}")
        # On Windows, PySpice looks under this for the code models.
        NgSpiceShared.NGSPICE_PATH = Path(library).parent.parent
        try:
            super().__init__()
        # The second is for a library that loads, but lacks ngspice's functions.
        except (OSError, AttributeError) as error:
            reason = str(error).partition("  Additionally")[0]
            sys.exit(
                f"Error: ngspice's shared library {library} won't load. Set NGSPICE_LIBRARY_PATH to one"
                f" that does, or pass --loop closed. The loader says: {reason}"
            )

    def simulate(self, deck: str, nodes: list[str], row: Array, meet: Meeting, growth: float) -> None:
        """Run a deck, and keep the voltages of those `nodes` that it has in `row`.

        If ngspice rejects a step, it takes shorter ones, and meets the others only when it has caught up. A step
        may be `growth` times the one before.
        """
        self.nodes, self.row, self.meet, self.growth = nodes, row, meet, growth
        self.time = self.target = self.slack = self.wanted = 0.0
        # PySpice's own `run` takes any note on stderr for a failure. The caller judges by the data instead.
        self.load_circuit(deck)
        self._ngspice_shared.ngSpice_Command(b"run")
        if self.time and self.target - self.time <= self.slack:
            meet(self.time, 0.0)

    def report(self) -> None:
        """Put the voltages of its last point in the row."""
        if self.memory is not None:
            self.row[self.found] = self.memory[self.places]

    def _init_ngspice(self, send_data: bool) -> None:
        library = self._ngspice_shared
        self.callbacks = log, stop, start, point, choose_step = [
            ffi.callback(kind, function, onerror=lambda _, error, __: exit_on(error))
            for kind, function in (
                ("SendChar *", self._log),
                ("ControlledExit *", lambda status, *_: os._exit(status or 1)),
                ("SendInitData *", self._start),
                ("SendData *", self._point),
                ("GetSyncData *", self._choose_step),
            )
        ]
        library.ngSpice_Init(log, ffi.NULL, stop, point, start, ffi.NULL, self.forecast)
        value = ffi.cast("GetVSRCData *", source_callback())
        library.ngSpice_Init_Sync(value, value, choose_step, ffi.NULL, self.forecast)

    def _log(self, message: Any, *_: Any) -> int:
        print(ffi.string(message).decode(errors="replace").partition(" ")[2], flush=True)
        return 0

    def _start(self, plot: Any, *_: Any) -> int:
        vectors = plot.vecs[0 : plot.veccount]
        names = (ffi.string(vector.vecname).decode(errors="replace").lower() for vector in vectors)
        place = {name.removeprefix("v(").removesuffix(")"): k for k, name in enumerate(names)}
        self.found = np.flatnonzero([node in place for node in self.nodes])
        self.vectors = [place[self.nodes[k]] for k in self.found]
        self.memory: Array | None = None
        return 0

    def _point(self, point: Any, *_: Any) -> int:
        if not self.vectors:
            return 0
        if self.memory is None:
            # ngspice keeps each value at one address for the whole run, so one array can reach them all.
            fields = (ffi.addressof(point.vecsa[k], "creal") for k in self.vectors)
            addresses = np.array([int(ffi.cast("uintptr_t", field)) for field in fields], np.int64)
            first, last = int(addresses.min()), int(addresses.max())
            self.memory = np.frombuffer(ffi.buffer(ffi.cast("char *", first), last - first + VALUE_BYTES))
            self.places = (addresses - first) // VALUE_BYTES
        self.report()
        return 0

    def _choose_step(
        self, time: float, step: Any, last: float, redo: int, _: int, place: int, __: Any
    ) -> int:
        if place == _AFTER_STEP and not redo:
            self.time = time
            # Here ngspice has yet to cut the step at a breakpoint. Landing on one uncut would freeze trrandom.
            if step[0] > _DOUBLING * last:
                # A step that was shortened to keep in time says nothing against the one that ngspice wanted.
                step[0] = max(self.growth * last, self.wanted)
        elif place == _BEFORE_STEP:
            if self.target - time <= self.slack:
                agreed = self.meet(time, step[0])
                self.target = time + agreed
                self.slack = _ROUNDING * agreed + 4 * math.ulp(self.target)
            self.wanted = step[0]
            if step[0] > self.target - time + self.slack:
                step[0] = self.target - time
        return redo


def exit_on(error: BaseException) -> NoReturn:
    """End this process at once. An exception can't cross the library, and ngspice would carry on regardless."""
    # A broken pipe means that another section has ended, and that one gives the reason.
    if not isinstance(error, EOFError | ConnectionError):
        print(f"Error: {type(error).__name__}: {error}", flush=True)
    os._exit(1)
