"""The reference as an `Engine`. It integrates the model, or the as-built model where the parts are imperfect."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np

from hoptank.circuit.errors import DesignNote
from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.network.as_built import AsBuilt, as_built
from hoptank.circuit.network.builder import build
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.values import Array
from hoptank.sim.progress import Progress, silent
from hoptank.sim.trace import Trace
lazy from hoptank.sim.reference import integrator
lazy from hoptank.sim.reference.kernels.sphere import WIDTH

NAME, RUNS_DECK, SIDE_BY_SIDE = "reference", False, True


def version() -> str:
    return "the reference"


def vet(model: Model, hardware: Hardware) -> None:
    _as_built(model, hardware, seed=0)


def warm_up(model: Model, runs: int) -> None:
    _load_kernels(model.anneal.mode, model.noisy, min(runs, WIDTH))


def simulate(
    model: Model, hardware: Hardware, times: Array, runs: range, seed: int, loop: str, progress: Progress
) -> Trace:
    built = None if hardware.ideal else _as_built(model, hardware, seed)
    trace = integrator.simulate(model, times, seed=seed, runs=runs.stop, built=built, progress=progress)
    return replace(trace, u=trace.u[runs.start :], x=trace.x[runs.start :])


def _as_built(model: Model, hardware: Hardware, seed: int) -> AsBuilt:
    """The as-built model of the seed's parts, with a note of any effects that it leaves out."""
    built = as_built(build(model, hardware, seed=seed))
    omitted = list(built.omitted)
    if built.dynamics.noise_lag and model.noisy and model.anneal.mode == "sample":
        omitted.append("noise bandwidth")
    if omitted:
        warnings.warn(f"only ngspice models {'; '.join(omitted)}", DesignNote, stacklevel=2)
    return built


@cache
def _load_kernels(mode: str, noisy: bool, runs: int) -> None:
    """Run one neuron for a moment. Loading the compiled code can take longer than a whole ensemble."""
    model = Model(Quadratic([[0.0]]), anneal=Anneal(duration=0.01, mode=mode, temperature=float(noisy)))
    simulate(model, Hardware(), np.array([0, model.duration]), range(runs), 0, "auto", silent)
