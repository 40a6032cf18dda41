"""Either engine, behind one call."""

import warnings
from dataclasses import replace

import numpy as np

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.netlist.writer import write_deck
from hoptank.circuit.network.as_built import AsBuilt, as_built
from hoptank.circuit.network.builder import build
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.network.parts import Circuit
from hoptank.circuit.values import Array, choice, whole
from hoptank.sim.ngspice.cost import LOOPS, choose_loop
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.ngspice.trial import characterised
from hoptank.sim.parallel import run_all
from hoptank.sim.progress import Progress, silent
from hoptank.sim.trace import Trace

ENGINES = ("ngspice", "reference")
MAX_RUNS = 1_000_000
MAX_VALUES = 200_000_000


def simulate(
    model: Model,
    hardware: Hardware,
    times: Array,
    *,
    engine: str,
    seed: int,
    runs: int,
    loop: str = "auto",
    progress: Progress = silent,
) -> Trace:
    """An ensemble at `times`, which start at 0. Run k has the same start on both engines, but its own noise.

    All the runs share the seed's board. The reference integrates that board's as-built model, unless it is ideal.
    """
    if whole("runs", runs, 1, MAX_RUNS) * len(times) * model.size > MAX_VALUES:
        raise InputError(f"runs x samples x neurons is over the limit of {MAX_VALUES:,}; ask for fewer")
    if chosen(engine, loop)[0] == "reference":
        # Imported here, so that writing and running a deck never load numba.
        from hoptank.sim.reference import integrator

        built = None if hardware.ideal else for_reference(model, build(model, hardware, seed=seed))
        return integrator.simulate(model, times, seed=seed, runs=runs, built=built, progress=progress)

    hardware = characterised(hardware)

    def one_run(run: int, report: Progress) -> Trace:
        return on_ngspice(model, build(model, hardware, seed=seed, run=run), times, loop, report)

    traces = run_all(one_run, range(runs), progress)
    return replace(
        traces[0], u=np.array([trace.u for trace in traces]), x=np.array([trace.x for trace in traces])
    )


def chosen(engine: str, loop: str) -> tuple[str, str]:
    """An engine and a way to run its loop, checked."""
    pair = choice("engine", engine, ENGINES), choice("loop", loop, LOOPS)
    if pair == ("reference", "open"):
        raise InputError("only ngspice's loop can be opened, and the engine is the reference")
    return pair


def for_reference(model: Model, circuit: Circuit) -> AsBuilt:
    """A board's as-built model, with a note of any effects that running it will leave out."""
    built = as_built(circuit)
    omitted = list(built.omitted)
    if built.dynamics.noise_lag and model.noisy and model.anneal.mode == "sample":
        omitted.append("noise bandwidth")
    if omitted:
        warnings.warn(f"only ngspice models {'; '.join(omitted)}", DesignNote, stacklevel=2)
    return built


def on_ngspice(model: Model, circuit: Circuit, times: Array, loop: str, progress: Progress = silent) -> Trace:
    """One run of a model's circuit, at `times`."""
    deck = write_deck(replace(circuit, hardware=characterised(circuit.hardware)))
    opened = choose_loop(loop, model, circuit, deck)
    with run_deck(deck, float(times[-1]), loop=opened, progress=progress) as recording:
        recording.verify()
        return recording.sampled(times)
