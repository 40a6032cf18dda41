"""The theory leg under noise: the Fokker-Planck solution, for one or two neurons and any schedule.

One path of the circuit can only show that it keeps to where the law has mass. The sharp test is on an
ensemble of the reference, whose force the path leg has tied to the circuit's. The solution comes from
the energy's values alone, so a wrong derivative, which the circuit and the reference would share, shows here.
"""

import math
from itertools import islice

import numpy as np

from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates, reference_step
from hoptank.circuit.values import Array
from hoptank.sim.check.verdict import FAILED, NOT_RUN, PASSED, Leg
from hoptank.sim.progress import Progress
from hoptank.sim.reference import integrator
from hoptank.sim.reference.tape import compile_tape
from hoptank.sim.theory.fokker_planck import CELLS, first_law, march
from hoptank.sim.theory.gibbs import MAX_NEURONS, Grid, Law
from hoptank.sim.trace import Trace, interpolate

RUNS = 4096
#: The chance that sampling alone fails the ensemble, and the same again for the circuit's path.
FALSE_ALARM = 5e-5
#: What the reference's finite step may add to a distance.
SYSTEMATIC = 0.01
# Early times catch a law in motion, which a steady network's later ones don't.
_SHARES = np.array([1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1])
# A time is left out if halving the cells moves its law by more than this.
_GRID_ERROR = 0.02
# The most multiply-adds for a reference run, and the most turns of a schedule that are followed.
_WORK, _TURNS = 400_000, 24
# The most steps of the solver, and the mass that each may misplace.
_STEPS, _TOLERANCE = 500, 2e-3


def judge_evolution(model: Model, recorded: Trace, seed: int, progress: Progress) -> Leg:
    """Compare a noisy model's reference ensemble, and its circuit's path, with the Fokker-Planck solution."""
    if model.size > MAX_NEURONS:
        return Leg("theory", NOT_RUN, "noise lets the energy rise, and Fokker-Planck needs 1 or 2 neurons")
    if model.anneal.mode == "search":
        return Leg("theory", NOT_RUN, "a search makes no claim to the law of x")
    cells = CELLS[model.size][0]
    horizon = _horizon(model, float(recorded.time[-1]), cells)
    progress("Fokker-Planck", 0.0)
    solved = _resolved_laws(model, horizon * _SHARES, cells) if horizon else []
    if not solved:
        reason = "the run is too cold, or its law too narrow, for the Fokker-Planck grid"
        return Leg("theory", NOT_RUN, reason)
    times = np.array([t for t, _, _ in solved])
    x = integrator.simulate(model, np.append(0, times), seed=seed, runs=RUNS, progress=progress).x[:, 1:]

    chance = FALSE_ALARM / (2 * len(times) * model.size)
    distances = np.array([law.distance(x[:, k]) for k, (_, law, _) in enumerate(solved)])
    # The inequality of Dvoretzky, Kiefer and Wolfowitz holds for any law.
    limits = math.sqrt(-math.log(chance) / (2 * RUNS)) + SYSTEMATIC + np.array([each[2] for each in solved])
    worst = int(np.argmax(distances / limits))
    figures = {"ks_distance": float(distances.max()), "runs": RUNS, "until": float(times[-1])}
    distance, limit = distances[worst], limits[worst]
    summary = f"KS distance {distance:.3f} (limit {limit:.3f}) from the Fokker-Planck solution"
    if distance > limit:
        remedy = "; anneal.step may be too long" if model.anneal.step else ""
        detail = f"at t = {times[worst]:.4g}, {RUNS:,} reference runs are a {summary}{remedy}"
        return Leg("theory", FAILED, detail, (), figures)
    for (t, law, _), state in zip(solved, interpolate(times, recorded.time, recorded.x), strict=True):
        for i, output in enumerate(state):
            low, high = law.quantiles(np.array([chance, 1 - chance]), i)
            # The grid's tails are only good to a cell or two.
            if abs(output - np.clip(output, low, high)) > 2 * np.diff(law.grid.edges).max():
                allowed = f"the Fokker-Planck solution allows {low:.3f} to {high:.3f}"
                detail = f"neuron {i} is at x = {output:.3f} at t = {t:.4g}, where {allowed}"
                return Leg("theory", FAILED, detail, (i,), figures)
    detail = f"{summary}, on {RUNS:,} reference runs up to t = {times[-1]:.4g}"
    return Leg("theory", PASSED, detail, (), figures)


def _horizon(model: Model, stop: float, cells: int) -> float:
    """The latest time that the budgets reach, while the noise is still stronger than the grid's own smearing."""
    work = compile_tape(Dynamics.of(model), stop).work
    turns = np.unique(np.concatenate([schedule.landmarks(stop) for schedule in model.schedules]))[:_TURNS]
    stop = min(float(turns[-1]), reference_step(model) * max(_WORK / work, 1))
    times = np.union1d(np.linspace(0, stop, 257), turns[turns < stop])
    # Two grids can agree on a wrong share between wells unless noise crosses a few cells in a time scale.
    time_scale, neuron = measure_rates(model).time_scale, model.neuron
    spread = 2 * model.temperature(times) * time_scale / (neuron.half_range * neuron.width)
    warm = np.logical_and.accumulate(spread >= (2 * math.pi / cells) ** 2)
    return float(times[warm].max(initial=0))


def _resolved_laws(model: Model, times: Array, cells: int) -> list[tuple[float, Law, float]]:
    """Each of `times` that the grid resolves, its law, and that law's distance from a coarser grid's."""
    starts = (first_law(model, Grid.of(model, count)) for count in (cells, cells // 2))
    marches = (march(model, start, times, _TOLERANCE) for start in starts)
    fine, coarse = ({t: law for t, law in islice(steps, _STEPS) if t in times} for steps in marches)
    solved = []
    for t in sorted(fine.keys() & coarse.keys()):
        edges = fine[t].grid.edges
        error = max(np.abs(fine[t].cdf(edges, i) - coarse[t].cdf(edges, i)).max() for i in range(model.size))
        if error <= _GRID_ERROR:
            solved.append((t, fine[t], float(error)))
    return solved
