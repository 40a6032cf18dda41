"""Reproduce the claims of Kesidis's "A quantum diffusion network": the tables and figures of docs/paper.md."""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from basins import basins
from matplotlib.figure import Figure
from scipy import stats
from tabulate import tabulate

import hoptank as ht
from hoptank.circuit.model.auxiliary import NAMES

FIGURES = Path(__file__).resolve().parent.parent / "docs" / "figures"
# Gamma(0) for the tilted double well: enough to change its shape plainly.
GAMMAS = dict(zip(NAMES, (0.7, 1.0, 0.7, 3.0, 0.3, 0.001), strict=True))
SCHEDULES = {
    "constant": ht.Constant(0.3),
    "linear": ht.Linear(0.4, 0.0),
    "geometric": ht.Geometric(0.4, 0.04),
    "power": ht.Power(0.4),
    "piecewise": ht.Piecewise([0, 1.5, 3, 4], [0.3, 0, 0, 0.3]),
    "logarithmic": ht.Logarithmic(0.4),
}


def varied(source, **anneal):
    return ht.load(source, settings={f"anneal.{key}": value for key, value in anneal.items()})


def table(rows, headers, floats):
    return tabulate(rows, headers, "github", floatfmt=floats)


def panels(count):
    figure = Figure(figsize=(3.2 * count, 2.6), layout="constrained")
    axes = figure.subplots(1, count)
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save(figure, name):
    FIGURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=90, metadata={"Software": None})


def agreement():
    """ngspice against the reference, for every schedule with every auxiliary function."""
    quadratic = ht.Quadratic([[0.3, -0.8, 0.4], [-0.8, 0, 0.6], [0.4, 0.6, -0.2]], [-0.3, 0.1, -0.2])
    well = "(x0**4 - x0**2)/3 + 0.1*x0**3"
    quartic = ht.Smooth(f"{well} + (x1**4 + x2**4)/4 + 0.3*x0**3*x2 - 0.2*x1*x2")
    rows = []
    for auxiliary in (*NAMES, "x0**3 - sin(2*x0)"):
        row = [auxiliary if auxiliary in NAMES else f"`{auxiliary}`"]
        energies = (quadratic, ht.Smooth(well) if auxiliary == "third-order" else quartic)
        for energy, noisy in product(energies, (False, True)):
            errors = []
            for seed, schedule in enumerate(SCHEDULES.values()):
                heat = schedule if noisy else 0
                design = varied(
                    energy, duration=5, jitter=1, temperature=heat, auxiliary=auxiliary, gamma=schedule
                )
                verdict = ht.check(design, seed=seed)
                errors.append(max(verdict.rms_error, verdict.whole_path_error) if verdict.passed else np.inf)
            row.append(max(errors))
        rows.append(row)
    return table(rows, ["auxiliary", "quadratic", "with noise", "quartic", "with noise"], ".0e")


def gibbs():
    """Eq. 4: ngspice's samples at a fixed temperature and Gamma."""
    cases = {
        "tiltedwell": varied("tiltedwell", temperature=0.3),
        "tiltedwell, curvature, Gamma = 3": varied(
            "tiltedwell", temperature=0.3, auxiliary="curvature", gamma=3
        ),
        "doublewell, self-coupling, Gamma = 0.3": varied("doublewell", auxiliary="self-coupling", gamma=0.3),
        "two unipolar neurons, kinetic, Gamma = 0.2": ht.Design(
            ht.Quadratic([[0, -1.0], [-1.0, 0]], [0.7, 0.2]),
            ht.Neuron(output="unipolar"),
            ht.Anneal(temperature=0.25, auxiliary="kinetic", gamma=0.2),
        ),
    }
    figure, axes = panels(3)
    rows = []
    for k, (name, design) in enumerate(cases.items()):
        x = (
            ht.run(varied(design, duration=5000), runs=3, samples=20_001)
            .x[:, 200:]
            .reshape(-1, design.energy.size)
        )
        law = ht.gibbs_law(design)
        rows.append([name, float(design.model.temperature(0)), law.distance(x)])
        for each in axes[k : k + 1]:
            each.hist(x[:, 0], 50, density=True, color="0.8", label="ngspice")
            each.plot(law.grid.centres, law.density, label="eq. 4")
            each.set_title(name, fontsize=9)
            each.set(xlabel="x")
    axes[0].set(ylabel="density")
    axes[0].legend(frameon=False)
    save(figure, "gibbs")
    return table(rows, ["design", "Temp", "KS distance"], ("", "g", ".4f"))


def evolution():
    """Eq. 3: ensembles during a joint anneal, against the Fokker-Planck solution."""
    joint = {"duration": 8, "initial": 0.6, "jitter": 0.2, "auxiliary": "homotopy", "gamma": ht.Linear(1, 0)}
    figure, axes = panels(3)
    rows = []
    for name in ("tiltedwell", "manywells"):
        design = varied(name, temperature=ht.Logarithmic(0.3), **joint)
        picks = [1, 2, 4, 8]
        laws = ht.fokker_planck(design, picks).laws
        for engine, runs in (("reference", 100_000), ("ngspice", 400 // design.energy.size)):
            x = ht.run(design, engine=engine, runs=runs, samples=9).x[:, picks].swapaxes(0, 1)
            distances = [law.distance(samples) for law, samples in zip(laws, x, strict=True)]
            chance = 0.05 / (len(picks) * design.energy.size)
            rows.append([name, engine, f"{runs:,}", *distances, stats.kstwo(runs).isf(chance)])
        if name == "tiltedwell":
            for each, k in zip(axes, (0, 2, 3), strict=True):
                rest = ht.gibbs_law(design, picks[k])
                each.hist(x[k, :, 0], 20, range=(-1, 1), density=True, color="0.8", label="ngspice")
                each.plot(laws[k].grid.centres, laws[k].density, label="Fokker-Planck")
                each.plot(rest.grid.centres, rest.density, "--", label="eq. 4")
                each.set(xlabel="x", title=f"t = {picks[k]}")
    axes[0].set(ylabel="density")
    axes[0].legend(frameon=False, fontsize=8)
    save(figure, "evolution")
    return table(rows, ["energy", "engine", "runs", *(f"t = {t}" for t in picks), "sampling limit"], ".4f")


def gap():
    """Eq. 5 and Theorem 3.1: the gap as Gamma grows, and z_t as it falls."""
    errors = []
    for size, temperature, width in product((1, 2), (0.01, 0.3, 2.0), (0.02, 1.0)):
        flat = ht.Quadratic(np.zeros((size, size)))
        design = ht.Design(flat, ht.Neuron(width=width, tau=np.inf), ht.Anneal(temperature=temperature))
        errors.append(abs(ht.spectral_gap(design) / (2 * temperature / width) - 1))

    figure, (shapes, gaps, tracks) = panels(3)
    x, shares, times = np.linspace(-1, 1, 201), np.linspace(0, 1, 21), np.logspace(0, 4, 41)
    shapes.plot(x, ht.load("tiltedwell").energy(x[:, None]), "k")
    rows = []
    for name, gamma in GAMMAS.items():
        rising = varied("tiltedwell", temperature=0.08, auxiliary=name, gamma=ht.Linear(0, gamma, 1))
        rates = [ht.spectral_gap(rising, share) for share in shares]
        falling = varied(rising, gamma=ht.Power(gamma), initial=0.9, jitter=0.1)
        z = ht.fokker_planck(falling, times).tracking
        shapes.plot(x, rising.model.potential(x[:, None], 1.0), linewidth=1)
        gaps.semilogy(shares, rates)
        tracks.loglog(times, z - 1, label=name)
        rows.append([name, gamma, rates[0], rates[-1], *(z[10::10] - 1)])
    shapes.set(xlabel="x", ylabel="E - Gamma(0) Vaux", ylim=(-0.5, 0.6))
    gaps.set(xlabel="Gamma / Gamma(0)", ylabel="gap")
    tracks.set(xlabel="t", ylabel="z - 1")
    tracks.legend(frameon=False, fontsize=7)
    save(figure, "gap")
    headers = [
        "auxiliary",
        "Gamma(0)",
        "gap at 0",
        "gap at Gamma(0)",
        "z - 1 at t = 10",
        "100",
        "1,000",
        "10,000",
    ]
    flatness = f"Flat energy: the gap is 2 Temp / w to a relative {max(errors):.0e} in {len(errors)} cases."
    return f"{flatness}\n\n{table(rows, headers, ('', 'g', '.3f', '.3f', *['.1e'] * 4))}"


def cooling():
    """Theorem 4.1: joint annealing that meets the conditions, beside cooling that doesn't."""
    schedules = {
        "1.1 / log2(2 + t)": ht.Logarithmic(1.1),
        "0.4 / log2(2 + t)": ht.Logarithmic(0.4),
        "0.1 / log2(2 + t)": ht.Logarithmic(0.1),
        "1.1 / sqrt(1 + t/0.01)": ht.Power(1.1, 0.5, 0.01),
    }
    figure, (misses, tracks) = panels(2)
    times, rows = np.logspace(0, 12, 61), []
    for name, schedule in schedules.items():
        design = varied("tiltedwell", temperature=schedule, auxiliary="contraction", gamma=ht.Power(0.5))
        run = ht.fokker_planck(design, times)
        ridge = np.sort(np.roots([4, 0, -2, 0.15]))[1]
        missed = np.array([1 - law.cdf(ridge) for law in run.laws])
        misses.loglog(times, missed, label=name)
        tracks.loglog(times, run.tracking)
        rows.append(
            [name, "yes" if ht.theorem_conditions(design).met else "no", *missed[20::20], run.tracking[-1]]
        )
    misses.set(xlabel="t", ylabel="chance of the wrong well")
    misses.legend(frameon=False, fontsize=7)
    tracks.set(xlabel="t", ylabel="z", ylim=(0.8, 1e3))
    save(figure, "cooling")
    return table(rows, ["Temp", "conditions met", "t = 1e4", "1e8", "1e12", "final z"], ".3g")


def main():
    parts = {part.__name__: part for part in (agreement, gibbs, evolution, gap, cooling, basins)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts), help="default: every part")
    names = parser.parse_args().only
    warnings.filterwarnings("ignore", "the curvature auxiliary is constant", ht.DesignNote)
    for name in names:
        print(f"## {name}\n\n{parts[name]()}\n", flush=True)


if __name__ == "__main__":
    main()
