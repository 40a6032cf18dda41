# The public names. `as` tells a type checker that a name is exported.
# isort: skip_file
from .api.consumption import Consumption as Consumption, power as power
from .api.exporting import export as export
from .api.sampler import Sampler as Sampler
from .api.simulation import build as build, check as check, netlist as netlist
from .api.simulation import run as run, to_pyspice as to_pyspice
from .api.solution import Solution as Solution
from .api.solving import solve as solve
from .api.theory import energy_range as energy_range, fokker_planck as fokker_planck, gibbs_law as gibbs_law
from .api.theory import spectral_gap as spectral_gap, theorem_conditions as theorem_conditions
from .circuit.board.layout import Board as Board
from .circuit.errors import DesignNote as DesignNote, InputError as InputError
from .circuit.formats.tsplib import read_tour as read_tour
from .circuit.model.energy import Penalty as Penalty, Quadratic as Quadratic
from .circuit.model.model import Anneal as Anneal
from .circuit.model.neuron import Neuron as Neuron
from .circuit.model.schedule import Constant as Constant, Geometric as Geometric, Linear as Linear
from .circuit.model.schedule import Logarithmic as Logarithmic, Piecewise as Piecewise, Power as Power
from .circuit.model.schedule import Sine as Sine
from .circuit.model.smooth import Smooth as Smooth
from .circuit.network.hardware import Hardware as Hardware
from .circuit.problems.assignment import Assignment as Assignment
from .circuit.problems.boxqp import BoxQP as BoxQP
from .circuit.problems.converter import Converter as Converter
from .circuit.problems.graphs.colouring import Colouring as Colouring
from .circuit.problems.graphs.maxcut import MaxCut as MaxCut
from .circuit.problems.ising import Ising as Ising, Qubo as Qubo
from .circuit.problems.memory import Memory as Memory
from .circuit.problems.problem import Answer as Answer, Problem as Problem
from .circuit.problems.programs.constrained import Constrained as Constrained
from .circuit.problems.programs.linear_program import LinearProgram as LinearProgram
from .circuit.problems.sat import Sat as Sat
from .circuit.problems.success import Success as Success
from .circuit.problems.tours.tsp import Tour as Tour
from .circuit.spice.deck import Deck as Deck
from .designs.design import Design as Design
from .designs.loading import load as load
from .reporting.answers import plot_answer as plot_answer, plot_runs as plot_runs
from .reporting.page import report as report
from .reporting.paths import plot_course as plot_course, plot_law as plot_law
from .reporting.paths import plot_waveforms as plot_waveforms
from .sim.check.verdict import Fault as Fault, Verdict as Verdict
from .sim.errors import SimulatorError as SimulatorError
from .sim.trace import Trace as Trace
from .sweeping.result import Sweep as Sweep
from .sweeping.sweep import sweep as sweep
