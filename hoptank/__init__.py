"""Hopfield-Tank energies as ngspice circuits, cross-checked against a reference integrator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hoptank.api import build, check, netlist, run, to_pyspice
from hoptank.circuit.deck import Deck
from hoptank.circuit.energy import Penalty, Quadratic
from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.hardware import Hardware
from hoptank.circuit.model import Anneal
from hoptank.circuit.neuron import Neuron
from hoptank.circuit.problems.assignment import Assignment
from hoptank.circuit.problems.boxqp import BoxQP
from hoptank.circuit.problems.colouring import Colouring
from hoptank.circuit.problems.constrained import Constrained
from hoptank.circuit.problems.converter import Converter
from hoptank.circuit.problems.ising import Ising, Qubo
from hoptank.circuit.problems.linear_program import LinearProgram
from hoptank.circuit.problems.maxcut import MaxCut
from hoptank.circuit.problems.memory import Memory
from hoptank.circuit.problems.problem import Answer, Problem
from hoptank.circuit.problems.sat import Sat
from hoptank.circuit.problems.success import Success
from hoptank.circuit.problems.tsp import Tour
from hoptank.circuit.schedule import Constant, Geometric, Linear, Logarithmic, Piecewise, Power, Sine
from hoptank.design import Design
from hoptank.loading import load
from hoptank.problem_files import read_tour
from hoptank.sim.check.verdict import Fault, Verdict
from hoptank.sim.errors import SimulatorError
from hoptank.sim.trace import Trace
from hoptank.solution import Solution
from hoptank.solving import solve

if TYPE_CHECKING:
    from hoptank.circuit.board.layout import Board
    from hoptank.circuit.smooth import Smooth
    from hoptank.consumption import Consumption, power
    from hoptank.exporting import export
    from hoptank.reporting.answers import plot_answer, plot_runs
    from hoptank.reporting.page import report
    from hoptank.reporting.paths import plot_course, plot_law, plot_waveforms
    from hoptank.sampler import Sampler as Sampler  # Not in `__all__`, since dimod is optional.
    from hoptank.sweeping.result import Sweep
    from hoptank.sweeping.sweep import sweep
    from hoptank.theory import energy_range, fokker_planck, gibbs_law, spectral_gap, theorem_conditions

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
    "Consumption": "hoptank.consumption",
    "power": "hoptank.consumption",
    "Board": "hoptank.circuit.board.layout",
    "export": "hoptank.exporting",
    "Sampler": "hoptank.sampler",
    "Smooth": "hoptank.circuit.smooth",
    "Sweep": "hoptank.sweeping.result",
    "plot_answer": "hoptank.reporting.answers",
    "plot_course": "hoptank.reporting.paths",
    "plot_law": "hoptank.reporting.paths",
    "plot_runs": "hoptank.reporting.answers",
    "plot_waveforms": "hoptank.reporting.paths",
    "report": "hoptank.reporting.page",
    "sweep": "hoptank.sweeping.sweep",
    "energy_range": "hoptank.theory",
    "fokker_planck": "hoptank.theory",
    "gibbs_law": "hoptank.theory",
    "spectral_gap": "hoptank.theory",
    "theorem_conditions": "hoptank.theory",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hoptank' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
