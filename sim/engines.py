"""The interface that every engine offers, and the engines by name. Listing the names loads none of them."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Protocol

lazy from hoptank.circuit.model.model import Model
lazy from hoptank.circuit.network.hardware import Hardware
lazy from hoptank.circuit.values import Array
lazy from hoptank.sim.progress import Progress
lazy from hoptank.sim.trace import Trace

#: How a deck may be run: "open" is partitioned, "closed" is whole, and "auto" takes the faster.
LOOPS = ("auto", "open", "closed")


class Engine(Protocol):
    """A way to simulate a network. The engine called NAME is the module `sim/NAME/engine.py`.

    Attributes:
        RUNS_DECK: it runs the deck in a simulator that is installed separately. If not, it integrates the equation.
        SIDE_BY_SIDE: it advances many runs at once, so that further runs cost little.
    """

    NAME: str
    RUNS_DECK: bool
    SIDE_BY_SIDE: bool

    def version(self) -> str:
        """What computes the results on this machine, such as "ngspice 39"."""

    def vet(self, model: Model, hardware: Hardware) -> None:
        """Without running the network, refuse what can't be simulated, and warn of effects that will be left out."""

    def warm_up(self, model: Model, runs: int) -> None:
        """Load the code that such an ensemble needs, so that loading is not counted in its time."""

    def simulate(
        self,
        model: Model,
        hardware: Hardware,
        times: Array,
        runs: range,
        seed: int,
        loop: str,
        progress: Progress,
    ) -> Trace:
        """The runs with these consecutive numbers, at `times`, which start at 0.

        The seed decides one Monte Carlo sample of the parts, and each run's start. Both are the same on every
        engine, but the noise is not.
        """


class _Engines(Mapping[str, Engine]):
    """Imports an engine when it is first asked for."""

    _names = ("ngspice", "reference")

    def __getitem__(self, name: str) -> Engine:
        if name not in self._names:
            raise KeyError(name)
        return import_module(f"hoptank.sim.{name}.engine")

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


ENGINES: Mapping[str, Engine] = _Engines()
