"""ngspice as an `Engine`: a deck and a process for each run."""

from dataclasses import replace

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.netlist.writer import write_deck
from hoptank.circuit.network.builder import build
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.values import Array
from hoptank.sim.ngspice.cost import choose_partition
from hoptank.sim.ngspice.installation import ngspice_version
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.ngspice.trial import characterised
from hoptank.sim.parallel import run_all
from hoptank.sim.progress import Progress
from hoptank.sim.trace import Trace

NAME, RUNS_DECK, SIDE_BY_SIDE = "ngspice", True, False
version = ngspice_version


def vet(model: Model, hardware: Hardware) -> None:
    build(model, hardware)
    characterised(hardware)


def warm_up(model: Model, runs: int) -> None:
    """Each run starts its own process, so nothing can be loaded beforehand."""


def simulate(
    model: Model, hardware: Hardware, times: Array, runs: range, seed: int, loop: str, progress: Progress
) -> Trace:
    hardware = characterised(hardware)

    def one_run(run: int, report: Progress) -> Trace:
        circuit = build(model, hardware, seed=seed, run=run)
        deck = write_deck(circuit)
        partition = choose_partition(loop, model, circuit, deck)
        with run_deck(deck, float(times[-1]), partition=partition, progress=report) as recording:
            recording.verify()
            return recording.sampled(times)

    traces = run_all(one_run, runs, progress)
    u, x = np.array([each.u for each in traces]), np.array([each.x for each in traces])
    return replace(traces[0], u=u, x=x)
