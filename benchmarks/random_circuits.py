"""Random designs from a seed, over everything that a design can vary."""

from dataclasses import replace

import numpy as np

import hoptank as ht

AUXILIARIES = ("homotopy", "self-coupling", "contraction", "curvature", "kinetic", "third-order")


def random_design(seed, amplifier="ideal"):
    """Weights of an overall size from 1e-3 to 1e3, spread over up to six decades within the circuit."""
    rng = np.random.default_rng([seed, 1])

    def spread(low, high, size=None):
        return np.exp(rng.uniform(np.log(low), np.log(high), size))

    def pick(*options):
        return options[rng.integers(len(options))]

    size, scale, width = int(spread(1, 25)), spread(1e-3, 1e3), pick(1.0, spread(0.02, 5))
    unit = width / scale
    tau = pick(np.inf, np.inf, unit * spread(0.1, 10), unit * spread(0.1, 10), unit * spread(1e-2, 1e3))
    duration = min(unit, 10 * tau) * spread(2, 40)
    energy = _energy(rng, size, scale, decades=pick(0, 0, 2, 6))
    anneal = {"duration": duration, "mode": pick("sample", "sample", "sample", "search")}
    if rng.random() < 0.7:
        anneal["temperature"] = _schedule(rng, scale * spread(1e-3, 2), duration)
    if rng.random() < 0.5 and not any(p.sense != "==" for p in getattr(energy, "penalties", ())):
        name = pick(*AUXILIARIES[: 6 if size == 1 else 5])
        steep = name in ("kinetic", "third-order")
        peak = 0.02 / scale**2 if steep else scale if name == "self-coupling" else min(1, scale)
        anneal |= {"auxiliary": name, "gamma": _schedule(rng, peak * spread(0.1, 1), duration)}
    if rng.random() < 0.15:
        anneal["inputs"] = {int(rng.integers(size)): ht.Sine(scale, duration / spread(1, 10))}
    if rng.random() < 0.3:
        anneal["initial"] = width * rng.normal(0, 1.5, size)
    return ht.Design(
        energy,
        ht.Neuron(output=pick("bipolar", "unipolar"), width=width, tau=tau),
        ht.Anneal(**anneal),
        ht.Hardware(topology=pick("auto", "passive", "active"), amplifier=amplifier),
    )


def random_board(seed):
    """A random design with a few imperfections, each of a random size."""
    rng = np.random.default_rng([seed, 3])
    largest = {
        "tolerance": 0.2,
        "capacitor_tolerance": 0.2,
        "open_cells": 0.2,
        "stuck_cells": 0.1,
        "offset_volts": 5e-3,
        "gain_spread": 0.1,
        "multiplier_error": 0.05,
        "diode_mismatch": 0.3,
        "wire_ohms": 1000,
    }
    keys = {name: most * 10 ** -rng.uniform(0, 2) for name, most in largest.items()}
    keys |= {
        "series": str(rng.choice(["E6", "E24", "E96"])),
        "bits": int(rng.integers(2, 10)),
        "ambient": rng.uniform(-20, 85),
    }
    design, chosen = random_design(seed), rng.choice(list(keys), rng.integers(1, 5), replace=False)
    return replace(design, circuit=replace(design.circuit, **{str(name): keys[name] for name in chosen}))


def _energy(rng, size, scale, decades):
    def weights(*shape):
        return scale * rng.normal(size=shape) * 10 ** -rng.uniform(0, decades, shape)

    upper = np.triu(weights(size, size) * (rng.random((size, size)) < rng.uniform(0.3, 1.3)))
    coupling, bias = (upper + upper.T) / np.sqrt(size), 0.5 * weights(size)
    kind = rng.random()
    if kind < 0.15 and size <= 4:
        quartic = (f"{scale * rng.uniform(0.1, 0.4):.6g}*x{i}**4 - ({bias[i]:.6g})*x{i}" for i in range(size))
        pairs = (f"({-w:.6g})*x{i}*x{j}" for (i, j), w in np.ndenumerate(upper) if w)
        return ht.Smooth(" + ".join([*quartic, *pairs]))
    rows = rng.integers(-1, 2, (2, size)) / np.sqrt(size)
    penalty = ht.Penalty(rows, rng.normal(0, 0.3, 2), scale, rng.choice(["==", "==", ">=", "<="]))
    return ht.Quadratic(coupling, bias, penalties=[penalty] if kind > 0.8 else [])


def _schedule(rng, peak, duration):
    times = np.sort(rng.uniform(0, duration, 4))
    options = (
        peak,
        peak,
        ht.Linear(peak, 0),
        ht.Geometric(peak, peak / 100),
        ht.Power(peak, rng.uniform(0.5, 2), duration / 10),
        ht.Logarithmic(peak),
        ht.Piecewise(times, peak * np.array([1, 0, 0, 0.7])),
    )
    return options[rng.integers(len(options))]
