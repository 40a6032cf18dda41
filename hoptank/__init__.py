"""Hopfield-Tank energies as ngspice circuits, cross-checked against a reference integrator.

May import: circuit, sim, designs, api, sweeping, reporting, cli.
"""

# Each public name is imported when it is first used. `as` tells a type checker that it is exported.
# isort: skip_file
lazy import importlib.util as _importing

lazy from .api.consumption import Consumption as Consumption, power as power
lazy from .api.exporting import export as export
lazy from .api.sampler import Sampler as Sampler
lazy from .api.simulation import build as build, check as check, netlist as netlist
lazy from .api.simulation import run as run, to_pyspice as to_pyspice
lazy from .api.solution import Solution as Solution
lazy from .api.solving import solve as solve
lazy from .api.theory import energy_range as energy_range, fokker_planck as fokker_planck
lazy from .api.theory import gibbs_law as gibbs_law, spectral_gap as spectral_gap
lazy from .api.theory import theorem_conditions as theorem_conditions
lazy from .circuit.board.layout import Board as Board
lazy from .circuit.errors import DesignNote as DesignNote, InputError as InputError
lazy from .circuit.formats.tsplib import read_tour as read_tour
lazy from .circuit.model.energy import Penalty as Penalty, Quadratic as Quadratic
lazy from .circuit.model.model import Anneal as Anneal
lazy from .circuit.model.neuron import Neuron as Neuron
lazy from .circuit.model.schedule import Constant as Constant, Geometric as Geometric, Linear as Linear
lazy from .circuit.model.schedule import Logarithmic as Logarithmic, Piecewise as Piecewise, Power as Power
lazy from .circuit.model.schedule import Sine as Sine
lazy from .circuit.model.smooth import Smooth as Smooth
lazy from .circuit.network.hardware import Hardware as Hardware
lazy from .circuit.problems.assignment import Assignment as Assignment
lazy from .circuit.problems.boxqp import BoxQP as BoxQP
lazy from .circuit.problems.converter import Converter as Converter
lazy from .circuit.problems.graphs.colouring import Colouring as Colouring
lazy from .circuit.problems.graphs.maxcut import MaxCut as MaxCut
lazy from .circuit.problems.ising import Ising as Ising, Qubo as Qubo
lazy from .circuit.problems.memory import Memory as Memory
lazy from .circuit.problems.problem import Answer as Answer, Problem as Problem
lazy from .circuit.problems.programs.constrained import Constrained as Constrained
lazy from .circuit.problems.programs.linear_program import LinearProgram as LinearProgram
lazy from .circuit.problems.sat import Sat as Sat
lazy from .circuit.problems.success import Success as Success
lazy from .circuit.problems.tours.tsp import Tour as Tour
lazy from .circuit.spice.deck import Deck as Deck
lazy from .designs.design import Design as Design
lazy from .designs.loading import load as load
lazy from .reporting.answers import plot_answer as plot_answer, plot_runs as plot_runs
lazy from .reporting.page import report as report
lazy from .reporting.paths import plot_course as plot_course, plot_law as plot_law
lazy from .reporting.paths import plot_waveforms as plot_waveforms
lazy from .sim.check.verdict import Fault as Fault, Verdict as Verdict
lazy from .sim.errors import SimulatorError as SimulatorError
lazy from .sim.trace import Trace as Trace
lazy from .sweeping.result import Sweep as Sweep
lazy from .sweeping.sweep import sweep as sweep

# dimod is optional, so `import *` never asks for the sampler, and `dir` lists it only if it can be imported.
__all__ = [name for name in dir() if name[0] != "_" and name != "Sampler"]


def __dir__() -> list[str]:
    return [*__all__, "Sampler"] if _importing.find_spec("dimod") else __all__
