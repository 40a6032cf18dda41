"""The process that runs a partitioned deck: `python -m hoptank.sim.ngspice.worker FOLDER`.

It reads its instructions in the folder and writes `out.raw` there, as the ngspice program would. It simulates the
first section itself, and forks for each of the others. A crash or a leak in the library ends with these processes.
"""

import math
import mmap
import os
import pickle
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO, NoReturn

import numpy as np

from hoptank.circuit.values import Array, Indices
from hoptank.sim.ngspice.forecast import GROWTH, Forecast
from hoptank.sim.ngspice.partition import Instructions
from hoptank.sim.ngspice.raw import END_ROUNDING, VALUE_BYTES, raw_header
from hoptank.sim.ngspice.section import Section, exit_on

# A time within this share of a noise interval is at its end. From ngspice 41 the intervals drift, so each is
# counted from the end of the last.
_ROUNDING = 1e-4


class Link:
    """One end of a pair of pipes between two processes, which carry numbers."""

    def __init__(self, reading: int, writing: int) -> None:
        self.reading, self.writing = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")

    def send(self, values: float | Array) -> None:
        self.writing.write(np.float64(values).tobytes())
        self.writing.flush()

    def receive(self, count: int = 1) -> Array:
        if len(data := self.reading.read(count * VALUE_BYTES)) < count * VALUE_BYTES:
            raise EOFError
        return np.frombuffer(data)

    def close(self) -> None:
        self.reading.close()
        self.writing.close()


class Run:
    """All the sections of a deck. After each step, the first one records their voltages and forecasts their inputs."""

    def __init__(self, told: Instructions, out: BinaryIO) -> None:
        self.told, self.out = told, out
        self.nodes = [*told.saved, *told.ports]
        self.row = _shared(len(self.nodes))
        self.row[:] = np.nan
        currents = told.siemens.shape[0]
        table = _shared(1 + 3 * (currents + len(told.noise_nodes)))
        self.forecast, self.samples = Forecast(told, table[: 1 + 3 * currents]), table[1 + 3 * currents :: 3]
        self.section = Section(told.library, table)
        self.links: list[Link] = []
        # When the next noise sample begins.
        self.due = 0.0 if math.isfinite(told.interval) else math.inf
        self.found: Indices | None = None

    def simulate(self) -> None:
        first, *others = self.told.decks
        for deck in others:
            self.links.append(self._forked(partial(self._follow, deck)))
        self.noise = self._forked(self._draw) if self.told.noise else None
        self.section.simulate(first, self.nodes, self.row, self._lead, GROWTH)

    def finish(self) -> NoReturn:
        """End the forks, and then exit at once, because the library is slow to free a large circuit."""
        links = [*self.links, *filter(None, [self.noise])]
        for link in links:
            link.close()
        for _ in links:
            os.wait()
        os._exit(0)

    def _lead(self, time: float, step: float) -> float:
        step = min([step, *(link.receive()[0] for link in self.links)])
        if jump := math.isfinite(self.due) and self.due - time < _ROUNDING * self.told.interval:
            self.due = time + self.told.interval
        if time:
            # Copies of a part differ by rounding, so which one counts must not depend on who wrote last.
            self.section.report()
            self._record(time)
            # Left to itself, the library can take ever shorter steps towards its end.
            if time > self.told.stop * (1 - END_ROUNDING / 2):
                self.finish()
            self.forecast.update(time, self.row[len(self.told.saved) :].copy(), jump)
        if self.noise and jump:
            self.samples[:] = self.noise.receive(len(self.samples))
        step = step and self.forecast.next_step(step, self.due - time)
        for link in self.links:
            link.send(step)
        return step

    def _record(self, time: float) -> None:
        saved = self.told.saved
        if self.found is None:
            self.found = np.flatnonzero(~np.isnan(self.row[: len(saved)]))
            self.out.write(raw_header(["time", *(saved[k] for k in self.found)]))
        self.out.write(np.append(time, self.row[self.found]).data)

    def _follow(self, deck: str, link: Link) -> None:
        def meet(time: float, step: float) -> float:
            link.send(step)
            return float(link.receive()[0])

        self.section.simulate(deck, self.nodes, self.row, meet, GROWTH)

    def _draw(self, link: Link) -> None:
        """Run the noise sources alone, ahead of the sections, and send each set of samples once."""
        row, before, interval = np.zeros(len(self.samples)), 0.0, self.told.interval

        def meet(time: float, step: float) -> float:
            nonlocal before
            if time > self.due + _ROUNDING * interval:
                self.due = before + interval
                link.send(row)
            # This deck runs on past the others, so that it can be left before the library dawdles at its end.
            if time > self.told.stop + interval:
                os._exit(0)
            before = time
            return step

        self.section.simulate(self.told.noise, self.told.noise_nodes, row, meet, math.inf)

    def _forked(self, work: Callable[[Link], None]) -> Link:
        down, up = os.pipe(), os.pipe()
        ours, theirs = Link(up[0], down[1]), Link(down[0], up[1])
        if os.fork():
            theirs.close()
            return ours
        # Only if no other process holds a pipe open does one end notice that the other has gone.
        for link in (ours, *self.links):
            link.close()
        try:
            work(theirs)
        # Python's own way out would touch every object, and so copy all the memory that the forks share.
        except BaseException as error:
            exit_on(error)
        os._exit(0)


def _shared(count: int) -> Array:
    """Zeros that this process shares with its forks."""
    return np.frombuffer(mmap.mmap(-1, count * VALUE_BYTES))


def main(folder: Path) -> None:
    told, includes = pickle.loads((folder / "instructions").read_bytes()), Path.cwd()
    # The library has no -n. It reads the first .spiceinit that it finds, so give it an empty one.
    (folder / ".spiceinit").touch()
    os.chdir(folder)
    os.environ["SPICE_USERINIT_DIR"] = str(folder)
    with (folder / "out.raw").open("wb", buffering=0) as out:
        run = Run(told, out)
        os.chdir(includes)
        run.simulate()
        run.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
