"""Running a stretch of a deck's transient, from its start or from a later time, and replaying it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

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
from hoptank.sim.check.path.leg import pooled
from hoptank.sim.check.path.real_parts import after_power_up, band_limited
from hoptank.sim.check.path.replay import Replay, Stretch, replay
from hoptank.sim.ngspice.partition import Partition
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.ngspice.recording import Recording
from hoptank.sim.parallel import run_all
from hoptank.sim.progress import Progress
from hoptank.sim.reference import integrator
from hoptank.sim.trace import Trace

# The clock in a formula. The first group steps over the names of files.
_TIME = re.compile(r"(^[ \t]*\.(?:inc|lib).*)|(?<![\w.])time\b", re.IGNORECASE | re.MULTILINE)
_START = re.compile(r"\bic\s*=\s*(\{[^}]*\}|'[^']*'|\S+)")


@dataclass(frozen=True, eq=False)
class Bench:
    """A deck and all that it takes to run any stretch of it. `built` is None for an ideal circuit."""

    model: Model
    circuit: Circuit
    built: AsBuilt | None
    deck: Deck
    partition: Partition | None

    def later(self, stretches: list[Stretch], points: int, progress: Progress) -> list[Replay]:
        """Run and replay each stretch, from the state that one run of the reference has at its beginning."""
        times, seed = np.append(0, [begin for begin, _ in stretches]), self.circuit.seed
        trace = integrator.simulate(self.model, times, seed=seed, runs=1, built=self.built, progress=progress)
        starts = trace.u[0, 1:] - (self.built.start_shift if self.built else 0.0)

        def take_up(k: int, report: Progress) -> Replay:
            begin, end = stretches[k]
            deck, length = self._resumed(begin, end, starts[k]), end - begin
            with run_deck(deck, length, partition=self.partition, points=points, progress=report) as run:
                run.verify()
                if (reached := run.reached(length)) < length:
                    end = begin + reached
                return self.replayed(run, begin, end, starts[k], report)

        return run_all(take_up, range(len(stretches)), progress)

    def replayed(self, run: Recording, begin: float, end: float, start: Array, progress: Progress) -> Replay:
        """Replay a recording whose own time counts from the model time `begin`."""
        circuit = replace(self.circuit, initial_volts=start * self.circuit.scales.input_volts)

        def pieces() -> Iterator[Trace]:
            for piece in after_power_up(run.pieces(end - begin), circuit):
                yield replace(piece, time=piece.time + begin)

        window = measure_rates(self.model).time_scale
        ideal = replay(Dynamics.of(self.model), pieces(), start, (begin, end), window, progress)
        if not (built := self.built):
            return ideal
        filtered = band_limited(pieces(), circuit)
        found = replay(built.dynamics, filtered, start + built.start_shift, (begin, end), window, progress)
        return replace(found, ideal_error=pooled(ideal.in_x))

    def _resumed(self, begin: float, end: float, start: Array) -> Deck:
        """The deck with its clock set forward to `begin`, and its capacitors charged to `start`."""
        header, wiring, cards = self.deck.header, Wiring(self.circuit), Cards(self.deck)
        volts = dict(zip(wiring.inputs, start * header.input_volts, strict=True))
        scheduled = (stage.place.start for stage in self.circuit.stages if stage.ideal.schedule)
        controls = {*wiring.temperature_pins, *(wiring.signals[k] for k in scheduled)}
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
    """Replace a waveform generator by the design's formula, since the generator's own clock can't be set forward."""
    name = f"B{source[1]}"
    own = next(part for part in wiring.elements() if isinstance(part, Element) and part.name == name)
    return [f"b{source[0]}", *own.nodes, assignments(own.parameters)]
