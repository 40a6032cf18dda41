"""hoptank's ngspice runs against flat decks, and how the cost of a step grows with the parts."""

import argparse
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import networkx as nx
import numpy as np
from measure import instance, on_one_core, show, timed

import hoptank as ht
from hoptank.circuit.model.rates import measure_rates
from hoptank.sim.check.path.leg import pooled
from hoptank.sim.check.path.stretches import Bench
from hoptank.sim.ngspice.cost import choose_partition, points_a_unit
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.progress import silent

TIME_SCALES = 300
SLICE_SECONDS = 6


def networks():
    for cities in (10, 20, 28):
        yield "tour", ht.Tour.through(np.random.default_rng(cities).random((cities, 2)))
    for nodes in (100, 400, 800):
        yield "degree-48 graph", nx.random_regular_graph(48, nodes, seed=nodes)


def shortened(source):
    model = ht.load(source).model
    return ht.load(
        source,
        settings={"anneal.duration": min(model.duration, TIME_SCALES * measure_rates(model).time_scale)},
    )


def flat(design):
    """The same network with each penalty multiplied out, so that every coupling is one resistor."""
    coupling, bias = design.energy.coupling, design.energy.bias
    for penalty in design.energy.penalties:
        coupling = coupling - penalty.weight * penalty.matrix.T @ penalty.matrix
        bias = bias + penalty.weight * penalty.matrix.T @ penalty.target
    return replace(design, energy=ht.Quadratic(coupling, bias), problem=None)


def seconds_a_point(design, loop):
    """ngspice's time for one point, once it has started: the slope of its progress over a slice."""
    partition, marks = choose_partition(loop, design.model, ht.build(design), ht.netlist(design)), {}
    deck, points = ht.netlist(design), 100_000

    def watch(task, share):
        if share > 0:
            marks.setdefault(share * points, time.perf_counter())
            if len(marks) > 8 and time.perf_counter() - min(marks.values()) > SLICE_SECONDS:
                raise TimeoutError

    with (
        suppress(TimeoutError),
        patch("hoptank.sim.ngspice.process.STALL_SECONDS", np.inf),
        run_deck(deck, 1e6 * design.model.duration, partition=partition, points=points, progress=watch),
    ):
        pass
    return float(np.polyfit(list(marks), list(marks.values()), 1)[0])


def replayed(design):
    """The time from the design to the end of ngspice's run, its loop, and that run's error against the reference."""
    began, model, circuit, deck = time.perf_counter(), design.model, ht.build(design), ht.netlist(design)
    bench = Bench(model, circuit, None, deck, choose_partition("auto", model, circuit, deck))
    with run_deck(deck, model.duration, partition=bench.partition) as run:
        run.verify()
        seconds = time.perf_counter() - began
        found = bench.replayed(run, 0, model.duration, model.starts(circuit.seed, 1)[0], silent)
    return seconds, found.recorded.loop, pooled(found.in_x)


def against_flat_decks(klu):
    for kind, source in networks():
        design = shortened(source)
        ours, loop, error = replayed(design)
        points = design.model.duration * points_a_unit(ht.build(design))
        row = [kind, design.model.size, loop, ours, f"{error:.0e}"]
        for program in (os.environ.get("HOPTANK_NGSPICE", ""), klu):
            if program is not None:
                with patch.dict(os.environ, HOPTANK_NGSPICE=program):
                    theirs = points * seconds_a_point(flat(design), "closed")
                row += [theirs, theirs / ours]
        yield row


def growth():
    """Each network beside one of the same degree with a tenth of the nodes."""
    g70 = ht.load(instance("maxcut", "G70"), format="maxcut")
    pairs = {
        "degree-48 graph": [nx.random_regular_graph(48, nodes, seed=0) for nodes in (200, 2000)],
        "G70": [nx.gnm_random_graph(1000, 1000, seed=0), g70],
    }
    for name, pair in pairs.items():
        small, large = (seconds_a_point(ht.load(source), "open") for source in pair)
        yield name, f"{ht.load(pair[1]).model.size:,}", 1e3 * small, 1e3 * large, large / small


def real_amplifiers():
    for amplifier in ("opamp", "bjt"):
        solve = partial(
            ht.solve, "tsp10", engine="ngspice", runs=1, settings={"circuit.amplifier": amplifier}
        )
        ours, closed = (timed(partial(solve, loop=loop))[0] for loop in ("auto", "closed"))
        yield amplifier, ours, closed, closed / ours


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--klu", default=os.environ.get("KLU_NGSPICE"), help="an ngspice that has KLU")
    parser.add_argument("--only", choices=("flat", "growth", "real"))
    args = parser.parse_args()
    on_one_core()
    ht.check("doublewell", settings={"anneal.temperature": 0})
    if args.only in (None, "flat"):
        heads = ["network", "neurons", "loop", "hoptank, s", "path error", "flat, s", "ratio"]
        show(
            "Against a flat deck",
            heads + ["flat with KLU, s", "ratio"] * bool(args.klu),
            against_flat_decks(args.klu),
        )
    if args.only in (None, "growth"):
        show("One time point", ["network", "neurons", "at a tenth, ms", "ms", "ratio"], growth())
    if args.only in (None, "real"):
        show(
            "Real amplifiers, one run of tsp10",
            ["amplifier", "hoptank, s", "closed, s", "ratio"],
            real_amplifiers(),
        )
