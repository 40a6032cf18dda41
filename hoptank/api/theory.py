"""The theory, as functions. Each takes any source that `load` takes, and `settings` as `load` does."""

from typing import Any

import numpy as np

from hoptank.api.simulation import Settings
from hoptank.circuit.errors import InputError
from hoptank.circuit.values import number, vector
from hoptank.designs.loading import load
from hoptank.sim.progress import Progress, silent
from hoptank.sim.theory import energy_range as ranges
from hoptank.sim.theory import fokker_planck as solver
from hoptank.sim.theory import gibbs, spectrum, theorem

_USUAL_TIMES = 21


def energy_range(source: Any, *, format: str | None = None, settings: Settings = None) -> ranges.EnergyRange:
    """M = sup E - inf E over the box: exact for a small energy, and otherwise between two bounds."""
    design = load(source, format=format, settings=settings)
    return ranges.energy_range(design.energy, design.neuron)


def theorem_conditions(
    source: Any, *, format: str | None = None, settings: Settings = None
) -> theorem.Conditions:
    """Which conditions of the convergence theorem a design meets."""
    return theorem.theorem_conditions(load(source, format=format, settings=settings).model)


def gibbs_law(
    source: Any, t: float = 0.0, *, cells: int | None = None, settings: Settings = None
) -> gibbs.GibbsLaw:
    """The stationary law of one or two neurons, with its Z, at the temperature, Gamma and inputs of time `t`.

    The grid has `cells` cells a side, by default enough to resolve the law.
    """
    return gibbs.gibbs_law(load(source, settings=settings).model, number("t", t, least=0), cells=cells)


def spectral_gap(
    source: Any, t: float = 0.0, *, cells: int | None = None, settings: Settings = None
) -> float:
    """The slowest rate at which one or two neurons relax to the Gibbs law of time `t`."""
    return spectrum.spectral_gap(load(source, settings=settings).model, number("t", t, least=0), cells=cells)


def fokker_planck(
    source: Any,
    times: Any = None,
    *,
    start: gibbs.Law | None = None,
    cells: int | None = None,
    settings: Settings = None,
    progress: Progress = silent,
) -> solver.Evolution:
    """The law of one or two neurons through a run, and z_t.

    Args:
        times: when to keep the law; by default 21 even times over the duration. They may go past it.
        start: the law at t = 0, such as one from `gibbs_law`; by default that of the design's own start.
    """
    model = load(source, settings=settings).model
    times = np.linspace(0, model.duration, _USUAL_TIMES) if times is None else vector("times", times)
    if not len(times) or times[0] < 0 or (np.diff(times) <= 0).any():
        raise InputError("times must be one or more, from 0 on, each later than the last")
    return solver.fokker_planck(model, times, start=start, cells=cells, progress=progress)
