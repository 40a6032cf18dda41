"""The law leg: the circuit's samples against the Gibbs law. Only this leg tests the extra drift's formula.

Samples along one path are correlated, so their scatter can't be read from their number. It is measured
instead, on runs of the Ito equation of the same length. Those start all over the box, so a network that
doesn't mix shows as a wide scatter, and then the leg is not run.

Every interval between two quantiles is judged against its own scatter. Slow hops between wells blur the
KS distance, but they cancel in some intervals, which then show a wrong temperature on a short run.
"""

from dataclasses import dataclass

import numpy as np

from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates, reference_step
from hoptank.circuit.values import Array
from hoptank.sim.check.verdict import FAILED, NOT_RUN, PASSED, Histograms, Leg, named
from hoptank.sim.progress import Progress
from hoptank.sim.reference.integrator import integrate
from hoptank.sim.theory import gibbs
from hoptank.sim.trace import Trace

_RUNS = 128
_LEVELS = np.linspace(0.05, 0.95, 19)
_PAIRS = np.triu_indices(len(_LEVELS) + 1, 1)
_BURN_IN = 0.1
_BINS = 40
# A run has this many samples to a time scale, but no fewer than the least, nor over `_MAX_VALUES` / (10 + neurons).
_SAMPLE_RATE, _LEAST_SAMPLES, _MAX_VALUES = 8, 200, 200_000
# The standard deviation of the reference runs' starts, in widths, which spreads them all over the box.
_START_SPREAD = 2
_LEAST_TIME_SCALES = 10
# A share of samples whose standard error is more than this says too little.
_WIDEST_ERROR = 0.08
_DEVIATIONS = 6.0
#: What a finite noise interval and step may add to the share below a quantile.
SYSTEMATIC = 0.01


@dataclass(frozen=True, kw_only=True)
class Expectation:
    """What one path's samples at `times` should look like.

    A share `_LEVELS[k]` of neuron i's should lie below `quantiles[k, i]`. The share in interval j of
    `_strays` may be off by `allowed[j, i]`.
    `shares[k, i]` of them should lie between `edges[k]` and `edges[k + 1]`.
    """

    times: Array
    quantiles: Array
    allowed: Array
    edges: Array
    shares: Array
    independent_samples: float
    source: str


def expect_law(
    model: Model, length: float, seed: int, progress: Progress, built: Dynamics | None = None
) -> Expectation | Leg:
    """What to expect of a path of this length, with the imperfect parts of `built` if given, or why nothing can be."""
    if not model.noisy:
        return Leg("law", NOT_RUN, "there is no noise")
    if not model.steady:
        return Leg("law", NOT_RUN, "a run that follows a schedule has no fixed law")
    if model.anneal.mode == "search":
        return Leg("law", NOT_RUN, "a search makes no claim to the Gibbs law")
    scale = measure_rates(model).time_scale
    if length < _LEAST_TIME_SCALES * scale:
        return Leg("law", NOT_RUN, f"a run of {length:.3g} is too short to sample this network")
    count = int(np.clip(_SAMPLE_RATE * length / scale, _LEAST_SAMPLES, _MAX_VALUES / (10 + model.size)))
    times = np.linspace(_BURN_IN * length, length, count)
    starts = model.neuron.width * np.random.default_rng(seed).normal(0, _START_SPREAD, (_RUNS, model.size))
    dynamics, step = built or Dynamics.of(model), reference_step(model)
    runs = integrate(dynamics, starts, np.append(0, times), step=step, seed=seed, progress=progress)
    x, edges = runs.x[:, 1:], np.linspace(*model.neuron.rails, _BINS + 1)

    if built is None and gibbs.resolvable(model):
        law, source = gibbs.gibbs_law(model), "the Gibbs law"
        quantiles = np.column_stack([law.quantiles(_LEVELS, i) for i in range(model.size)])
        shares = np.column_stack([np.diff(law.cdf(edges, i)) for i in range(model.size)])
    else:
        source = f"the {'as-built' if built else 'Ito'} ensemble"
        quantiles, shares = np.quantile(x, _LEVELS, axis=(0, 1)), _shares_between(x, edges)
    strays = _strays(x, quantiles)
    error = np.sqrt(np.mean(strays**2, axis=1))
    if (widest := error[: len(_LEVELS)].max()) > _WIDEST_ERROR:
        return Leg("law", NOT_RUN, f"the network doesn't mix within a run of {length:.3g}")
    # Rare long visits to a side well give heavier tails than a normal law's.
    scatter = np.maximum(_DEVIATIONS * error, 2 * np.abs(strays).max(axis=1))
    allowed = SYSTEMATIC * (1 + (_PAIRS[0] > 0))[:, None] + scatter
    return Expectation(
        times=times,
        quantiles=quantiles,
        allowed=allowed,
        edges=edges,
        shares=shares,
        independent_samples=float(0.25 / widest**2),
        source=source,
    )


def judge_law(expected: Expectation, recorded: Trace) -> Leg:
    """Judge a circuit's trace at the expected times."""
    strays = np.abs(_strays(recorded.x[None], expected.quantiles)[:, 0])
    distance, excess = strays[: len(_LEVELS)].max(axis=0), (strays / expected.allowed).max(axis=0)
    figures = {
        "ks_distance": float(distance.max()),
        "share_of_limit": float(excess.max()),
        "independent_samples": expected.independent_samples,
    }
    basis = f"from {expected.source}, on about {expected.independent_samples:,.0f} independent samples"
    if (faulty := np.flatnonzero(excess > 1)).size:
        neurons = tuple(faulty[np.argsort(-excess[faulty])].tolist())
        detail = f"{named(neurons)} is beyond sampling error, at a KS distance of {distance[neurons[0]]:.3f} {basis}"
        return Leg("law", FAILED, detail, neurons, figures)
    return Leg("law", PASSED, f"KS distance {distance.max():.3f} {basis}", (), figures)


def histograms(expected: Expectation, recorded: Trace) -> Histograms:
    found = _shares_between(recorded.x, expected.edges)
    return Histograms(expected.edges, found, expected.shares, expected.source)


def _strays(x: Array, quantiles: Array) -> Array:
    """For x of shape (runs, samples, neurons), the excess share in each interval: (intervals, runs, neurons).

    The intervals that start at the lower rail come first.
    """
    below = [(x <= row).mean(axis=1) - level for row, level in zip(quantiles, _LEVELS, strict=True)]
    ends = np.array([np.zeros_like(below[0]), *below])
    return ends[_PAIRS[1]] - ends[_PAIRS[0]]


def _shares_between(x: Array, edges: Array) -> Array:
    """Each neuron's histogram: (bins, neurons)."""
    samples = x.reshape(-1, x.shape[-1])
    return np.column_stack([np.histogram(column, edges)[0] for column in samples.T]) / len(samples)
