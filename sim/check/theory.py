"""The theory leg: what must hold whichever integrator is used."""

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.sim.check.evolution import judge_evolution
from hoptank.sim.check.verdict import FAILED, NOT_RUN, PASSED, Leg
from hoptank.sim.progress import Progress
from hoptank.sim.trace import Trace

#: How far the Lyapunov function may rise, as a share of the energy's scale.
RISE_LIMIT = 1e-5


def judge_theory(model: Model, stretches: list[Trace], seed: int, slack: float, progress: Progress) -> Leg:
    """Lyapunov descent without noise, and the Fokker-Planck solution with it. `slack` multiplies the parts' errors."""
    if model.asymmetry:
        return Leg("theory", NOT_RUN, model.asymmetry)
    if model.noisy:
        return judge_evolution(model, stretches[0], seed, progress)
    if not model.steady:
        return Leg("theory", NOT_RUN, "a schedule can raise the energy")
    neuron, limit = model.neuron, RISE_LIMIT * slack**2
    potentials = [model.potential(neuron(stretch.u)) for stretch in stretches]
    rises = np.concatenate([each - np.minimum.accumulate(each) for each in potentials])
    potential, time = np.concatenate(potentials), np.concatenate([stretch.time for stretch in stretches])
    fall, rise = float(potential[0] - potential[-1]), float(rises.max())
    scale = np.ptp(potential) + neuron.half_range * neuron.width * measure_rates(model).fastest
    figures = {"fall": fall, "rise": rise}
    if rise > limit * scale + 1e-12 * np.abs(potential).max():
        detail = f"the energy plus the leak term has risen by {rise:.2g} at t = {time[rises.argmax()]:.4g}"
        return Leg("theory", FAILED, detail, (), figures)
    detail = f"the energy plus the leak term falls by {fall:.4g} and never rises"
    return Leg("theory", PASSED, detail, (), figures)
