"""The figures that hardware_notes.md, docs/hardware.md and docs/sweep.md quote."""

import argparse
import os
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.integrate import cumulative_trapezoid, solve_ivp
from tabulate import tabulate

import hoptank as ht

BUDGETS = {
    "tolerance": (0.001, 0.01, 0.02, 0.05, 0.1, 0.2),
    "bits": (8, 6, 5, 4, 3, 2),
    "offset_volts": (1e-5, 1e-4, 5e-4, 2e-3, 1e-2),
    "multiplier_error": (0.005, 0.02, 0.05, 0.1),
    "open_cells": (0.001, 0.003, 0.01, 0.03),
}


def circuit(**keys):
    return {f"circuit.{key}": value for key, value in keys.items()}


def show(title, headers, rows):
    print(f"\n## {title}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}", flush=True)


def interval(share, low, high):
    return f"{share:.0%} ({low:.0%} to {high:.0%})"


def path_error(seed, keys):
    """The RMS distance of ngspice's whole path from scipy's, on a random network of eight neurons."""
    generator = np.random.default_rng(seed)
    upper = np.triu(generator.normal(size=(8, 8)), 1) / 2
    coupling, bias, start = upper + upper.T, 0.3 * generator.normal(size=8), generator.uniform(-0.5, 0.5, 8)
    trace = ht.run(ht.Design(ht.Quadratic(coupling, bias), anneal=ht.Anneal(initial=start)), settings=keys)
    exact = solve_ivp(
        lambda t, u: coupling @ np.tanh(u) + bias - u,
        (0, 10),
        start,
        t_eval=trace.time,
        rtol=1e-10,
        atol=1e-12,
    )
    return np.sqrt(np.mean((trace.x - np.tanh(exact.y.T))[1:] ** 2))


def amplifiers(_):
    rows = []
    for amplifier in ("ideal", "opamp", "bjt"):
        for topology in ("passive", "active"):
            errors = [path_error(seed, circuit(amplifier=amplifier, topology=topology)) for seed in range(20)]
            rows.append([amplifier, topology, f"{np.median(errors):.1e}", f"{max(errors):.1e}"])
    show("RMS from scipy, 20 random networks", ["amplifier", "topology", "median", "worst"], rows)


def law(_):
    grid = np.linspace(-1, 1, 4001)[1:-1]
    energy = -(grid**2) - 0.1 * grid + grid * np.arctanh(grid) + np.log1p(-(grid**2)) / 2
    gibbs = cumulative_trapezoid(np.exp(-energy / 0.5), grid, initial=0)
    rows = []
    for topology in ("passive", "active"):
        settings = circuit(amplifier="bjt", topology=topology) | {"anneal.duration": 3000}
        samples = np.sort(ht.run("doublewell", runs=4, samples=30_000, settings=settings).x[:, 200:].ravel())
        distance = np.abs(np.searchsorted(samples, grid) / len(samples) - gibbs / gibbs[-1]).max()
        rows.append([topology, f"{distance:.3f}"])
    show("doublewell with the pair and its diodes, 4 runs of 3,000", ["topology", "KS distance"], rows)


def tour(_):
    found = ht.solve("tsp10", engine="ngspice", runs=2, settings=circuit(amplifier="bjt", topology="active"))
    row = [f"{found.success.hits} of 2", found.best.objective, f"{found.seconds:.0f}"]
    show("tsp10 with transistors, in ngspice", ["optimal", "best", "seconds"], [row])


def as_built(_):
    keys, rows = circuit(tolerance=0.05, offset_volts=1e-3), []
    for name in ("adc4", "doublewell", "maxcut10", "tsp10"):
        verdict = ht.check(name, settings=keys)
        rows.append([name, verdict.passed, f"{verdict.rms_error:.1e}", f"{verdict.ideal_error:.1e}"])
    show("5% parts and 1 mV offsets", ["design", "passed", "from as-built", "from ideal"], rows)


def engines(_):
    rows = []
    for engine in ("reference", "ngspice"):
        settings = circuit(offset_volts=1e-3) | {"anneal.duration": 100}
        result = ht.sweep(
            "assignment4",
            circuit(tolerance=[0.05, 0.5]),
            boards=100,
            runs=1,
            engine=engine,
            settings=settings,
        )
        rows.append([engine, *(interval(r.board_yield, r.yield_low, r.yield_high) for r in result.table)])
    show(
        "Yield of assignment4 at duration 100, 100 boards of one run",
        ["engine", "5% parts", "50% parts"],
        rows,
    )


def speed(data):
    began = time.perf_counter()
    vary = circuit(tolerance=[0.05], offset_volts=[1e-3])
    row = ht.sweep(
        data / "maxcut" / "g05_60.0", vary, boards=100, runs=64, optimum=536, format="maxcut"
    ).table[0]
    figures = [f"{time.perf_counter() - began:.0f}", f"{row.board_yield:.1%}", f"{row.success:.1%}"]
    show("100 boards of 64 runs on g05_60.0", ["seconds", "yield", "success"], [figures])


def _yield(design, key, value):
    return ht.sweep(design, {f"circuit.{key}": [value]}, boards=40, runs=32).table[0].board_yield


def budgets(data):
    designs = {
        "g05_60.0": ht.load(data / "maxcut" / "g05_60.0", format="maxcut", settings={"problem.optimum": 536}),
        "tsp10": ht.load("tsp10"),
        "assignment4": ht.load("assignment4"),
        "qubo8": ht.load("qubo8"),
    }
    rows = []
    for name, design in designs.items():
        rows.append([name])
        for key, values in BUDGETS.items():
            works = (value for value in values[::-1] if _yield(design, key, value) >= 0.9)
            loosest = next(works, None)
            rows[-1].append(
                f"{loosest:g}" + "*" * (loosest == values[-1]) if loosest else f"not {values[0]:g}"
            )
    title = "The loosest value for a 90% yield, 40 boards of 32 runs (* the loosest that was tried)"
    show(title, ["problem", *BUDGETS], rows)


def boards(_):
    rows = []
    for name in ("adc4", "maxcut10", "tsp10"):
        board, cost = ht.export(name), ht.power(name)
        figures = (cost.dissipation_watts, cost.total_watts, cost.run_seconds, cost.run_joules)
        rows.append([name, f"{len(board.components):,}", *(f"{figure:.2g}" for figure in figures)])
    show("Default boards", ["design", "parts", "resistors, W", "total, W", "a run, s", "a run, J"], rows)


SECTIONS = {f.__name__: f for f in (amplifiers, law, tour, as_built, engines, speed, budgets, boards)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("HOPTANK_DATA"), help="the public instances"
    )
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    if args.data is None and {"speed", "budgets"} & set(args.sections or SECTIONS):
        parser.error("speed and budgets need --data or HOPTANK_DATA")
    warnings.simplefilter("ignore", ht.DesignNote)
    for section in args.sections or SECTIONS:
        SECTIONS[section](args.data)
