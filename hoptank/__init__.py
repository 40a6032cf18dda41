"""Hopfield-Tank energies as ngspice circuits, cross-checked against a reference integrator.

May import: circuit, sim, designs, api, sweeping, reporting, cli.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hoptank.api.simulation import build, check, netlist, run, to_pyspice
from hoptank.api.solution import Solution
from hoptank.api.solving import solve
from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.formats.files import read_tour
from hoptank.circuit.model.energy import Penalty, Quadratic
from hoptank.circuit.model.model import Anneal
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.model.schedule import Constant, Geometric, Linear, Logarithmic, Piecewise, Power, Sine
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.problems.assignment import Assignment
from hoptank.circuit.problems.boxqp import BoxQP
from hoptank.circuit.problems.converter import Converter
from hoptank.circuit.problems.graphs.colouring import Colouring
from hoptank.circuit.problems.graphs.maxcut import MaxCut
from hoptank.circuit.problems.ising import Ising, Qubo
from hoptank.circuit.problems.memory import Memory
from hoptank.circuit.problems.problem import Answer, Problem
from hoptank.circuit.problems.programs.constrained import Constrained
from hoptank.circuit.problems.programs.linear_program import LinearProgram
from hoptank.circuit.problems.sat import Sat
from hoptank.circuit.problems.success import Success
from hoptank.circuit.problems.tours.tsp import Tour
from hoptank.circuit.spice.deck import Deck
from hoptank.designs.design import Design
from hoptank.designs.loading import load
from hoptank.sim.check.verdict import Fault, Verdict
from hoptank.sim.errors import SimulatorError
from hoptank.sim.trace import Trace

if TYPE_CHECKING:
    from hoptank.api.consumption import Consumption, power
    from hoptank.api.exporting import export
    from hoptank.api.sampler import Sampler as Sampler  # Not in `__all__`, since dimod is optional.
    from hoptank.api.theory import energy_range, fokker_planck, gibbs_law, spectral_gap, theorem_conditions
    from hoptank.circuit.board.layout import Board
    from hoptank.circuit.model.smooth import Smooth
    from hoptank.reporting.answers import plot_answer, plot_runs
    from hoptank.reporting.page import report
    from hoptank.reporting.paths import plot_course, plot_law, plot_waveforms
    from hoptank.sweeping.result import Sweep
    from hoptank.sweeping.sweep import sweep

__all__ = [
    "Anneal",
    "Answer",
    "Assignment",
    "Board",
    "BoxQP",
    "Colouring",
    "Constant",
    "Constrained",
    "Consumption",
    "Converter",
    "Deck",
    "Design",
    "DesignNote",
    "Fault",
    "Geometric",
    "Hardware",
    "InputError",
    "Ising",
    "Linear",
    "LinearProgram",
    "Logarithmic",
    "MaxCut",
    "Memory",
    "Neuron",
    "Penalty",
    "Piecewise",
    "Power",
    "Problem",
    "Quadratic",
    "Qubo",
    "Sat",
    "SimulatorError",
    "Sine",
    "Smooth",
    "Solution",
    "Success",
    "Sweep",
    "Tour",
    "Trace",
    "Verdict",
    "build",
    "check",
    "energy_range",
    "export",
    "fokker_planck",
    "gibbs_law",
    "load",
    "netlist",
    "plot_answer",
    "plot_course",
    "plot_law",
    "plot_runs",
    "plot_waveforms",
    "power",
    "read_tour",
    "report",
    "run",
    "solve",
    "spectral_gap",
    "sweep",
    "theorem_conditions",
    "to_pyspice",
]

# These load sympy or another slow library, so they are imported on first use.
_LAZY = {
    "Consumption": "hoptank.api.consumption",
    "power": "hoptank.api.consumption",
    "Board": "hoptank.circuit.board.layout",
    "export": "hoptank.api.exporting",
    "Sampler": "hoptank.api.sampler",
    "Smooth": "hoptank.circuit.model.smooth",
    "Sweep": "hoptank.sweeping.result",
    "plot_answer": "hoptank.reporting.answers",
    "plot_course": "hoptank.reporting.paths",
    "plot_law": "hoptank.reporting.paths",
    "plot_runs": "hoptank.reporting.answers",
    "plot_waveforms": "hoptank.reporting.paths",
    "report": "hoptank.reporting.page",
    "sweep": "hoptank.sweeping.sweep",
    "energy_range": "hoptank.api.theory",
    "fokker_planck": "hoptank.api.theory",
    "gibbs_law": "hoptank.api.theory",
    "spectral_gap": "hoptank.api.theory",
    "theorem_conditions": "hoptank.api.theory",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hoptank' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
