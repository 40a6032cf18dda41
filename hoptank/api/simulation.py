"""The commands, as functions. Each takes any source that `load` takes."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.netlist.as_written import as_written
from hoptank.circuit.netlist.writer import write_deck, write_subcircuit
from hoptank.circuit.network import builder
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.values import choice, number, whole
from hoptank.designs.effects import prepared
from hoptank.sim.check.verdict import PART_TOLERANCE, Verdict
from hoptank.sim.engines import ENGINES, LOOPS, Engine
from hoptank.sim.ngspice.trial import characterised
from hoptank.sim.progress import Progress, silent
from hoptank.sim.trace import Trace
lazy from hoptank.circuit.netlist import pyspice
lazy from hoptank.sim.check.cross_check import cross_check

Settings = Mapping[str, Any] | None
MAX_RUNS, MAX_VALUES = 1_000_000, 200_000_000
# By default a trace has about ten samples to the network's time scale, in whole thousands, and at most so many values.
_ROUND_SAMPLES, _TIME_SCALES_A_ROUND, _TRACE_VALUES = 1000, 100, 1_000_000
# The range of `part_tolerance`. ngspice's diodes are no nearer to their formula than the first.
_FINEST, _COARSEST = 1e-4, 0.5


def build(source: Any, *, seed: int = 0, format: str | None = None, settings: Settings = None) -> Circuit:
    """The circuit's parts, in SI units."""
    design = prepared("netlist", source, format, settings)
    return builder.build(design.model, design.circuit, seed=seed)


def netlist(
    source: Any, *, subckt: bool = False, seed: int = 0, format: str | None = None, settings: Settings = None
) -> Deck:
    """A self-contained ngspice deck, or with `subckt` a subcircuit that has input, reset and output pins."""
    design = prepared("netlist", source, format, settings)
    circuit = builder.build(design.model, characterised(design.circuit), seed=seed, pins=subckt)
    return write_subcircuit(circuit) if subckt else write_deck(circuit)


def to_pyspice(source: Any, *, seed: int = 0, format: str | None = None, settings: Settings = None) -> Any:
    """The same circuit as `netlist` writes, as a PySpice `Circuit`. `source` may also be what `build` returned."""
    if not isinstance(source, Circuit):
        source = build(source, seed=seed, format=format, settings=settings)
    return pyspice.to_pyspice(replace(source, hardware=characterised(source.hardware)))


def run(
    source: Any,
    *,
    engine: str = "ngspice",
    runs: int | None = None,
    samples: int | None = None,
    loop: str = "auto",
    seed: int = 0,
    format: str | None = None,
    settings: Settings = None,
    progress: Progress = silent,
) -> Trace:
    """Simulate a design on "ngspice" or on the "reference" integrator.

    The trace has `samples` evenly spaced times, by default enough to show the network's own time
    scale. With `runs`, its arrays gain a leading axis of that length. `loop` makes ngspice run the deck
    partitioned ("open") or whole ("closed"); "auto" takes the faster.
    """
    design = prepared("run", source, format, settings, engine)
    model = design.model
    if samples is None:
        rounds = round(model.duration / measure_rates(model).time_scale / _TIME_SCALES_A_ROUND)
        samples = 1 + max(min(rounds * _ROUND_SAMPLES, _TRACE_VALUES // model.size), _ROUND_SAMPLES)
    times = np.linspace(0, model.duration, whole("samples", samples, 2, MAX_VALUES // model.size))
    numbers = run_numbers(1 if runs is None else runs, len(times) * model.size)
    simulator, loop = engine_and_loop(engine, loop)
    trace = simulator.simulate(model, design.circuit, times, numbers, seed, loop, progress)
    return replace(trace, u=trace.u[0], x=trace.x[0]) if runs is None else trace


def engine_and_loop(name: str, loop: str) -> tuple[Engine, str]:
    """The engine that a user named, and their choice of `loop`, checked against it."""
    engine, loop = ENGINES[choice("engine", name, ENGINES)], choice("loop", loop, LOOPS)
    if loop == "open" and not engine.RUNS_DECK:
        raise InputError(f"only ngspice's loop can be opened, and the engine is the {engine.NAME}")
    return engine, loop


def run_numbers(runs: int, values_each: int, first: int = 0) -> range:
    """The numbers of an ensemble's runs. An ensemble that would fill the memory is refused."""
    if (runs := whole("runs", runs, 1, MAX_RUNS)) * values_each > MAX_VALUES:
        raise InputError(f"runs x samples x neurons is over the limit of {MAX_VALUES:,}; ask for fewer")
    return range(first, first + runs)


def check(
    source: Any,
    *,
    netlist: Deck | str | os.PathLike[str] | None = None,
    full: bool = False,
    part_tolerance: float = PART_TOLERANCE,
    loop: str = "auto",
    seed: int | None = None,
    format: str | None = None,
    settings: Settings = None,
    progress: Progress = silent,
) -> Verdict:
    """Run the circuit in ngspice, and compare it with the mathematics.

    Args:
        netlist: a deck to check in place of the design's own, such as the path of one that you edited.
        full: cover the whole run, however long it takes, and sample the law for longer.
        part_tolerance: how far off a part of the deck may be, as a share.
        loop: whether ngspice runs the deck partitioned ("open") or whole ("closed"); "auto" takes the faster.
        seed: by default the deck's own, or 0.
    """
    design = prepared("check", source, format, settings)
    deck = netlist if isinstance(netlist, Deck | None) else Deck.read(Path(netlist))
    if seed is None:
        seed = deck.header.seed if deck else 0
    if not _FINEST <= number("part_tolerance", part_tolerance) <= _COARSEST:
        expected = f"{_FINEST:g} to {_COARSEST:g}, where 0.05 is 5%"
        raise InputError(f"part_tolerance is {part_tolerance:g}; expected {expected}")
    circuit = builder.build(design.model, characterised(design.circuit), seed=seed)
    if deck:
        circuit = as_written(deck, design.model, circuit)
    loop = choice("loop", loop, LOOPS)
    verdict = cross_check(
        design.model, circuit, deck, loop=loop, full=full, tolerance=part_tolerance, progress=progress
    )
    return replace(verdict, problem=design.problem)
