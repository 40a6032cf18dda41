"""The chance of ending in the global basin: a quench, thermal annealing, and joint annealing. Part of paper.py.

Every method has the same model time and the same random starts. Its free numbers are the best of a few
on a pilot seed, and the figure comes from another seed.
"""

from itertools import product

import numpy as np
from scipy import optimize, stats
from tabulate import tabulate

import hoptank as ht
from hoptank.circuit.model.auxiliary import NAMES
from hoptank.circuit.model.rates import reference_step

ANNEAL, SETTLE = 10.0, 10.0
PILOT_RUNS, RUNS = 512, 4096
HEATS = (0.04, 0.08, 0.16, 0.32, 0.64)
# A joint anneal starts at these shares of the best thermal one's temperature.
CHILLS = (1, 1 / 16)
# The range of Gamma(0) Vaux over the box, as a share of the energy's.
STRENGTHS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
# A Gamma that makes the network so stiff as to need a shorter step is left out.
SHORTEST_STEP = 5e-4
LANDSCAPES = {
    "tiltedwell": "tiltedwell",
    "ripples": "0.1*(x0 - 0.4)**2 - 0.1*cos(5*pi*x0)",
    "decoy": "0.1*x0**2 - 0.08*cos(4*pi*x0) - 0.3*exp(-(x0 - 0.75)**2/0.004) - 0.04*x0",
    "manywells": "manywells",
    "rastrigin4": "rastrigin4",
}


def design(energy, heat=0.0, auxiliary=None, gamma=0.0):
    """Temp and Gamma fall to 0 in straight lines through the anneal, and the network then settles."""
    anneal = ht.Anneal(
        duration=ANNEAL + SETTLE,
        jitter=1.5,
        temperature=ht.Linear(heat, 0, ANNEAL),
        auxiliary=auxiliary,
        gamma=ht.Linear(gamma, 0, ANNEAL),
    )
    return ht.Design(energy, ht.Neuron(tau=np.inf), anneal)


def scattered(energy):
    return np.random.default_rng(0).uniform(-1, 1, (200_000, energy.size))


def ground_state(energy):
    states = scattered(energy)
    starts = states[np.argsort(energy(states))[:50]]
    found = [optimize.minimize(energy, x, bounds=[(-1, 1)] * energy.size) for x in starts]
    return min(found, key=lambda result: result.fun).x


def gammas(energy, auxiliary):
    """Homotopy and contraction have flattened the energy by Gamma = 1, and would turn it over beyond."""
    if auxiliary in ("homotopy", "contraction"):
        return [0.25, 0.5, 0.75, 1.0]
    states, function = scattered(energy), design(energy, 0, auxiliary, 1).model.auxiliary
    unit = np.ptp(energy(states)) / np.ptp(function(states))
    ladder = [float(f"{share * unit:.2g}") for share in STRENGTHS]
    steps = [reference_step(design(energy, HEATS[0], auxiliary, gamma).model) for gamma in ladder]
    return [gamma for gamma, step in zip(ladder, steps, strict=True) if step >= SHORTEST_STEP] or ladder[:1]


def measured(designs, goal):
    """The setting that does best on the pilot, and how many fresh runs then end at `goal`."""

    def hits(setting, runs, seed):
        final = ht.run(designs[setting], engine="reference", runs=runs, samples=2, seed=seed).final
        return int((np.abs(final - goal).max(axis=1) < 0.05).sum())

    best = max(designs, key=lambda setting: hits(setting, PILOT_RUNS, seed=1))
    return best, hits(best, RUNS, seed=2)


def cell(hits, baseline=None):
    """A percentage with Wilson's 95% interval: bold if it beats the baseline at p < 0.01, italic if it loses."""
    low, high = stats.binomtest(hits, RUNS).proportion_ci(method="wilson")
    mark = ""
    if baseline is not None and stats.fisher_exact([[n, RUNS - n] for n in (hits, baseline)]).pvalue < 0.01:
        mark = "**" if hits > baseline else "*"
    return f"{mark}{100 * hits / RUNS:.1f}{mark} ({100 * low:.1f} to {100 * high:.1f})"


def basins():
    chances, settings = {}, {}
    for name, source in LANDSCAPES.items():
        energy = ht.load(source).energy if source == name else ht.Smooth(source)
        goal = ground_state(energy)
        heat, thermal = measured({heat: design(energy, heat) for heat in HEATS}, goal)
        chances[name] = [cell(measured({0: design(energy)}, goal)[1]), cell(thermal)]
        settings[name] = [heat]
        for auxiliary in NAMES if energy.size == 1 else NAMES[:-1]:
            pairs = product([heat * chill for chill in CHILLS], gammas(energy, auxiliary))
            best, hits = measured({pair: design(energy, pair[0], auxiliary, pair[1]) for pair in pairs}, goal)
            chances[name].append(cell(hits, thermal))
            settings[name].append("{:g}, {:g}".format(*best))
    rows = ["thermal only", *NAMES]
    tables = ({"method": ["quench", *rows]} | chances, {"Temp(0), Gamma(0)": rows} | settings)
    return "\n\n".join(tabulate(table, "keys", "github", missingval="n/a") for table in tables)
