"""Tank and Hopfield's linear-programming circuit (1986): linear amplifiers, and a rectifier a constraint."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hoptank.circuit.model.energy import Penalty, Quadratic
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.problems.programs import ranges
from hoptank.circuit.problems.programs.limits import row_lengths
from hoptank.circuit.problems.programs.standard_form import StandardForm
from hoptank.circuit.values import Array

MAX_VARIABLES = 1000
# With the objective's gradient and each constraint's of length 1, a constraint gives way by about 1 / gain, and
# an output moves by about 1 in a unit of time. The product of these two is as much as ngspice can follow.
_GAIN, _DURATION = 1e6, 1e4
# A run that met its constraints but missed the optimum moved too slowly, so the next network's scales are wider.
_WIDENING = 1e3
# A run met its constraints if it broke none by more than this share, a hundred times what the gain leaves.
_NEARLY_MET = 100 / _GAIN
# An optimum can also depend on the last digits of a constraint, so some later networks trade duration for gain.
# These are the factors on the gain and on the duration, by the number of networks before.
_FIRMER = {3: (30.0, 1 / 30), 6: (1e4, 1e-2), 8: (1e5, 1e-2)}
# The constraints stay at least this many times as stiff as the objective.
_STIFFER = 10
# Outputs are first read as a meter of five digits would show them.
_RESOLUTION = 1e-5


@dataclass(frozen=True, eq=False)
class Convex:
    """The network of a convex program in real variables. Output i is y_i's distance from the origin, over `scales[i]`.

    Attributes:
        strictness: a factor on the rectifiers' gain.
        earlier: where each earlier network's run ended.
    """

    form: StandardForm
    strictness: float
    earlier: tuple[Array, ...]

    @cached_property
    def scales(self) -> Array:
        form = self.form
        if self._guide is None:
            return ranges.scales(form, ranges.likely_reach(form))
        slow = form.violation(self._guide).share < _NEARLY_MET and len(self.earlier) not in _FIRMER
        return ranges.scales(form, np.abs(self._guide - form.origin), _WIDENING if slow else 1.0)

    @cached_property
    def _guide(self) -> Array | None:
        """The earlier run to scale by: the last, or for a firmer network the last that nearly met its constraints."""
        met = [y for y in self.earlier if self.form.violation(y).share < _NEARLY_MET]
        return [None, *self.earlier, *(met if len(self.earlier) in _FIRMER else [])][-1]

    def model(self) -> Model:
        form = self.form.rescaled(self.scales, self.form.origin)
        walls = form.walls.one_sided()
        walls = walls[np.flatnonzero(row_lengths(walls.matrix))]
        lengths = row_lengths(walls.matrix)
        # A generous bound that no run can get to needs no parts.
        reached = np.maximum(walls.low, -walls.high) > -_DURATION * lengths
        # A distant constraint is softened, or the sum on its bus would dwarf every other signal.
        walls = walls.divided(np.maximum(lengths, np.abs(walls.targets)))
        unit = self._pull(form, shortfall=float(np.maximum(walls.low, -walls.high).max(initial=0)))
        groups = walls[np.flatnonzero(reached | (walls.low == walls.high))].by_sense()
        gain_factor, duration_factor = _FIRMER.get(len(self.earlier), (1.0, 1.0))
        weight = _GAIN * gain_factor * self.strictness * unit
        penalties = [Penalty(*group, weight, sense) for sense, group in groups.items() if len(group[1])]
        return Model(
            Quadratic(-form.hessian, -form.linear, form.offset, penalties),
            Neuron(output="linear", width=unit, tau=math.inf),
            Anneal(duration=_DURATION * duration_factor, initial=0.0),
        )

    def _pull(self, scaled: StandardForm, shortfall: float) -> float:
        """The objective's likely pull against the constraints, which the origin breaks by up to `shortfall`."""
        curvature = float(np.linalg.norm(scaled.hessian.data))
        if self._guide is not None:
            pull = np.linalg.norm(self.scales * self.form.gradient(self._guide))
        else:
            pull = np.hypot(np.linalg.norm(scaled.linear), shortfall * curvature)
        return max(float(pull), _STIFFER * curvature / _GAIN) or 1.0

    def readings(self, x: Array) -> list[Array]:
        """The variables that outputs stand for: first rounded, and then exactly."""
        y = self.form.origin + self.scales * x
        return [self.form.rounded(y, step * self.scales) for step in (_RESOLUTION, 0.0)]
