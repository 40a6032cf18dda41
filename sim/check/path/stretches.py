"""Running a stretch of a deck's transient, from its start or from a later time, and replaying it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.as_built import AsBuilt
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.cards import Card, Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.elements import Element, assignments
from hoptank.circuit.spice.text import literal
from hoptank.circuit.values import Array
from hoptank.sim.check.path.as_built import after_power_up, band_limited
from hoptank.sim.check.path.replay import Replay, replay
from hoptank.sim.ngspice.partition import Partition
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.ngspice.recording import Recording
from hoptank.sim.progress import Progress
from hoptank.sim.reference import integrator
from hoptank.sim.trace import Trace

# The clock in a formula. The first group steps over the names of files.
_TIME = re.compile(r"(^[ \t]*\.(?:inc|lib).*)|(?<![\w.])time\b", re.IGNORECASE | re.MULTILINE)
_START = re.compile(r"\bic\s*=\s*(\{[^}]*\}|'[^']*'|\S+)")


@dataclass(frozen=True, eq=False, kw_only=True)
class Stretch:
    """A stretch's replay, and for a circuit that is not ideal, a second one on the ideal mathematics."""

    judged: Replay
    ideal: Replay | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Bench:
    """A deck and all that it takes to run any stretch of it. `built` is None for an ideal circuit."""

    model: Model
    circuit: Circuit
    built: AsBuilt | None
    deck: Deck
    loop: Partition | None

    def states(self, times: Array, progress: Progress) -> Array:
        """u at each of `times` in one run of the reference: states that the circuit itself could be in."""
        trace = integrator.simulate(
            self.model,
            np.append(0, times),
            seed=self.circuit.seed,
            runs=1,
            built=self.built,
            progress=progress,
        )
        return trace.u[0, 1:] - (self.built.start_shift if self.built else 0.0)

    def later(self, begin: float, end: float, start: Array, points: int, progress: Progress) -> Stretch:
        """Take the run up at the model time `begin`, from the state `start`."""
        with run_deck(
            self._resumed(begin, end, start), end - begin, loop=self.loop, points=points, progress=progress
        ) as recording:
            recording.verify_end()
            if (reached := recording.reached(end - begin)) < end - begin:
                end = begin + reached
            return self.replayed(recording, begin, end, start, progress)

    def replayed(
        self, recording: Recording, begin: float, end: float, start: Array, progress: Progress
    ) -> Stretch:
        """Replay a recording whose own time counts from the model time `begin`."""
        circuit = replace(self.circuit, initial_volts=start * self.circuit.scales.input_volts)

        def pieces() -> Iterator[Trace]:
            for piece in after_power_up(recording.pieces(end - begin), circuit):
                yield replace(piece, time=piece.time + begin)

        against = partial(
            replay, begin=begin, end=end, window=measure_rates(self.model).time_scale, progress=progress
        )
        ideal = against(Dynamics.of(self.model), pieces(), start=start)
        if self.built is None:
            return Stretch(judged=ideal, ideal=None)
        built = against(
            self.built.dynamics, band_limited(pieces(), circuit), start=start + self.built.start_shift
        )
        return Stretch(judged=built, ideal=ideal)

    def _resumed(self, begin: float, end: float, start: Array) -> Deck:
        """The deck with its clock set forward to `begin`, and its capacitors charged to `start`."""
        header, wiring, cards = self.deck.header, Wiring(self.circuit), Cards(self.deck)
        volts = dict(zip(wiring.inputs, start * header.input_volts, strict=True))
        controls = {
            *wiring.temperature_pins,
            *(wiring.signals[stage.place.start] for stage in self.circuit.stages if stage.ideal.schedule),
        }
        for card in cards.elements:
            if card.kind == "c" and card[1] in volts:
                card[:] = *_START.sub("", " ".join(card)).split(), f"ic={literal(volts[card[1]])}"
            elif card.kind == "v" and card[1] in controls:
                card[:] = _as_formula(card, wiring)
        steps = self.circuit.transient
        first, longest = steps.first_step * header.time_unit, steps.max_step * header.time_unit
        deck = cards.deck([], first_step=first, max_step=longest, stop=(end - begin) * header.time_unit)
        clock = f"(time + {literal(begin * header.time_unit)})"
        return replace(deck, text=_TIME.sub(lambda match: match[1] or clock, deck.text))


def _as_formula(source: Card, wiring: Wiring) -> list[str]:
    """A waveform generator has a clock of its own, so the formula that the parts leg holds it to takes its place."""
    own = next(
        part for part in wiring.elements() if isinstance(part, Element) and part.name == f"B{source[1]}"
    )
    return [f"b{source[0]}", *own.nodes, assignments(own.parameters)]
