"""The noise leg: the sources' own statistics over the whole run, which a replay takes on trust."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.values import Array
from hoptank.sim.check.parts.outputs import Output
from hoptank.sim.check.sources import Samples, run_sources
from hoptank.sim.check.verdict import FAILED, NOT_RUN, PART_TOLERANCE, PASSED, Fault, Leg
from hoptank.sim.progress import Progress

#: The chance that right sources fail any one of the seven statistical tests.
FALSE_ALARM = 1.4e-7
_BLOCK = 1000
# The run is also tested in halves, quarters and so on, down to this many stretches.
_FINEST = 64
_LAW_VALUES = 500_000
# Two sources draw the same numbers if this many of their first samples have a squared correlation above this.
_TWIN_SAMPLES, _TWIN_CORRELATION = 16, 1 - 1e-6


def judge_noise(deck: Deck, own: Deck, stop: float, tolerance: float, progress: Progress) -> Leg:
    """Test the sources of `deck` up to the model time `stop`. `own` is the deck that its design gives."""
    found, wanted = deck.header.noise_interval, own.header.noise_interval
    if not wanted:
        return Leg("noise", NOT_RUN, "there is no noise")
    if not found:
        return Leg("noise", FAILED, "the design has a temperature, but the deck has no noise sources")
    if abs(found / wanted - 1) > tolerance:
        detail = f"the deck holds each noise sample for {found:g}, and the design for {wanted:g}"
        return Leg("noise", FAILED, detail)
    samples = run_sources(deck, stop, progress)
    if isinstance(samples, str):
        return Leg.of_faults("noise", [_fault(int(samples[1:]), -1.0, "is missing")])
    leg = judge_samples(samples, tolerance)
    twin = None if deck.text == own.text else run_sources(own, stop, progress)
    if isinstance(twin, Samples) and twin.early.shape == samples.early.shape:
        exact = list(_against(twin, samples, tolerance))
        if measured := {fault.part for fault in exact}:
            others = [fault for fault in leg.faults if fault.part not in measured]
            return Leg.of_faults("noise", exact + others, leg.figures)
    return leg


def judge_samples(samples: Samples, tolerance: float = PART_TOLERANCE) -> Leg:
    """Test that each sample is held, and that they are independent and Gaussian, with mean 0 and variance 1."""
    volts = samples.early
    figures = {"samples": len(volts), "variance": float(np.mean(volts**2))}
    failures = (faults for faults in _statistics(volts, samples.time, tolerance) if faults)
    if faults := list(_broken_holds(samples)) or next(failures, []):
        return Leg.of_faults("noise", faults, figures)
    detail = f"{len(volts):,} samples a source over the whole run: independent, with variance {figures['variance']:.3f}"
    return Leg("noise", PASSED, detail, figures=figures)


def _fault(neuron: int, error: float, detail: str) -> Fault:
    return Fault(f"Vnoise{neuron}", float(error), detail, neuron)


def _against(twin: Samples, samples: Samples, tolerance: float) -> Iterator[Fault]:
    """A source that draws the same numbers as the design's own can be measured exactly, and not just by statistics."""
    for i, (found, wanted) in enumerate(zip(samples.early.T, twin.early.T, strict=True)):
        a, b = (each[:_TWIN_SAMPLES] - each[:_TWIN_SAMPLES].mean() for each in (found, wanted))
        if len(a) > 4 and (a @ b) ** 2 > _TWIN_CORRELATION * (a @ a) * (b @ b):
            output = Output(f"Vnoise{i}", i, found, wanted, np.maximum(abs(wanted), 1), tolerance)
            yield from output.judged(twin.time)[1]


def _broken_holds(samples: Samples) -> Iterator[Fault]:
    frozen, restless = samples.early[1:] == samples.early[:-1], samples.early != samples.late
    for i in np.flatnonzero(frozen.any(axis=0) | restless.any(axis=0)).tolist():
        if frozen[:, i].any():
            yield _fault(i, -1.0, f"stops changing at t = {samples.time[frozen[:, i].argmax()]:.4g}")
        else:
            yield _fault(i, -restless[:, i].mean(), "doesn't hold its samples for the deck's noise interval")


def _statistics(volts: Array, time: Array, tolerance: float) -> Iterator[list[Fault]]:
    """The faults that each test finds, in turn. Each chance allows for how many sources or pairs were tested."""
    count, size = volts.shape
    chance, variance, when = _variance_test(volts**2, 1, time, tolerance)
    complaint = "has {:.2g} times the right variance{}"
    yield _unlikely(chance * size, np.sqrt(variance) - 1, complaint, variance, when)
    mean = volts.mean(axis=0)
    chance = special.erfc(np.abs(mean) * np.sqrt(count / 2))
    yield _unlikely(chance * size, mean, "has a mean of {:.2g} V", mean)
    if count >= 4:
        unit = volts / np.linalg.norm(volts, axis=0)
        memory = np.sum(unit[1:] * unit[:-1], axis=0)
        complaint = "has a correlation of {:.2f} from one sample to the next"
        yield _unlikely(_correlation_chance(memory, count) * size, memory, complaint, memory)
        partner, shared = _closest_earlier(unit)
        complaint = "shares its noise with neuron {} (correlation {:.2f})"
        yield _unlikely(_correlation_chance(shared, count) * size**2 / 2, shared, complaint, partner, shared)
    yield from ([fault] for fault in _pooled(volts, time, tolerance))


def _unlikely(chance: Array, errors: Array, complaint: str, *figures: Any) -> list[Fault]:
    """A fault for each source whose chance is too small, with its own `figures` in the complaint's braces."""
    faulty = np.flatnonzero(chance < FALSE_ALARM).tolist()
    return [_fault(i, errors[i], complaint.format(*(each[i] for each in figures))) for i in faulty]


def _pooled(volts: Array, time: Array, tolerance: float) -> Iterator[Fault]:
    """What is too slight to show in one source, and shows in all of them together."""
    size, everyone = volts.shape[1], "Vnoise*"
    for squares, terms, subject in (
        (np.sum(volts**2, axis=1), size, "have"),
        (np.sum(volts, axis=1) ** 2 / size, 1, "move together: their sum has"),
    ):
        (chance,), (variance,), (when,) = _variance_test(squares[:, None], terms, time, tolerance)
        if chance < FALSE_ALARM:
            detail = f"{subject} {variance:.3g} times the right variance{when}"
            yield Fault(everyone, float(np.sqrt(variance) - 1), detail)
    shares = special.ndtr(np.sort(volts[:: 1 + volts.size // _LAW_VALUES], axis=None))
    distance = float(np.abs(shares - (np.arange(len(shares)) + 0.5) / len(shares)).max())
    # The inequality of Dvoretzky, Kiefer and Wolfowitz.
    if 2 * np.exp(-2 * len(shares) * max(distance - tolerance / 2, 0) ** 2) < FALSE_ALARM:
        yield Fault(everyone, distance, f"are not Gaussian: their KS distance is {distance:.3f}")


def _variance_test(
    squares: Array, terms: int, time: Array, tolerance: float
) -> tuple[Array, Array, list[str]]:
    """The chance, variance and time of each column's least likely stretch. An entry adds up `terms` squares."""
    count = len(squares)
    cuts = [np.unique(np.linspace(0, count, 2**k + 1).astype(int)) for k in range(_FINEST.bit_length())]
    first, last = np.concatenate([each[:-1] for each in cuts]), np.concatenate([each[1:] for each in cuts])
    sums = np.concatenate([np.add.reduceat(squares, each[:-1]) for each in cuts])
    freedom = terms * (last - first)[:, None]
    # Each way of cutting the run gets an equal share of the false alarms, so the test of the whole run stays sharp.
    rivals = len(cuts) * np.concatenate([np.full(len(each) - 1, len(each) - 1) for each in cuts])[:, None]
    low = special.chdtr(freedom, sums / (1 - tolerance) ** 2)
    high = special.chdtrc(freedom, sums / (1 + tolerance) ** 2)
    chances = 2 * rivals * np.minimum(low, high)
    worst, columns = chances.argmin(axis=0), np.arange(squares.shape[1])
    spans = [f" from t = {time[first[k]]:.4g} to {time[last[k] - 1]:.4g}" if k else "" for k in worst]
    return chances[worst, columns], (sums / freedom)[worst, columns], spans


def _correlation_chance(correlation: Array, count: int) -> Array:
    """The square of the correlation of two independent normal series follows a beta law."""
    return special.betainc((count - 1) / 2, 0.5, np.maximum(1 - correlation**2, 0))


def _closest_earlier(unit: Array) -> tuple[Array, Array]:
    """For each column, the earlier one that it correlates with most, and that correlation."""
    partners, correlations = [], []
    for first in range(0, unit.shape[1], _BLOCK):
        block = np.tril(unit[:, first : first + _BLOCK].T @ unit[:, : first + _BLOCK], first - 1)
        partners.append(np.abs(block).argmax(axis=1))
        correlations.append(block[np.arange(len(block)), partners[-1]])
    return np.concatenate(partners), np.concatenate(correlations)
