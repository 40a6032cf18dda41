"""A quadratic program in bounded variables, with its constraints as penalties."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from hoptank.circuit import values
from hoptank.circuit.model.energy import Penalty, Quadratic
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.problems.ising import rms
from hoptank.circuit.problems.programs.limits import Limits, maxima, row_lengths
from hoptank.circuit.problems.programs.standard_form import StandardForm
from hoptank.circuit.problems.programs.variables import neuron_weights
from hoptank.circuit.problems.search import Recipe, hardened, plain_neuron, search
from hoptank.circuit.values import Array, Matrix

_RECIPE = Recipe(
    times=(0, 0.35, 0.7, 0.85, 0.92, 1),
    softening=(0.85, 0.58, 0.42, 0, 0, 0),
    temperature=(0.13, 0.066, 0.028, 0.0073, 1e-6, 1e-8),
    length=13_000,
    budget=1e9,
    centre=0.4,
    output="unipolar",
    jitter=1.1,
)
# A constraint with a real variable gives way by as much as the objective pulls. So the objective fades with the
# softening, once the noise has gone and the real variables have settled, until only a trace of it is left.
# This recipe was chosen by trial on random instances, and not by benchmarks/fit.py.
_FADING = replace(
    _RECIPE,
    times=(0, 0.25, 0.5, 0.6, 0.63, 0.85, 0.88, 1),
    softening=(0.85, 0.58, 0.42, 0.35, 0.35, 0.35, 0, 0),
    temperature=(0.13, 0.066, 0.028, 0.0073, 1e-6, 1e-9, 1e-12, 1e-12),
    centre=0.55,
)
# The softening at which the objective has its usual weight, and the share of that weight that is left at the end.
_FULL_AT, _TRACE = 0.35, 1e-4
# A real variable never quite reaches its rail, so it is first snapped to a bound within these shares of its range.
_RESOLUTIONS = (1e-3, 1e-5, 0.0)
# A row's penalty, where its sum moves in steps as large as its largest weight. Finer steps need more, in
# proportion, down to steps of the share `_FINEST`. A row with a real variable has no steps.
_INEQUALITY, _EQUALITY, _REAL, _FINEST = 4.5, 8.0, 150.0, 0.02
# The self-term that drives a neuron to a rail grows as this power of the force on it, which has a floor.
_HARDNESS, _HARDNESS_POWER, _LEAST_FORCE = 2.2, 0.85, 1e-3
# A share of the penalties' curvature is cancelled too, up to a limit, or they hold neurons between the rails.
_CANCELLED, _MOST_CANCELLED = 0.03, 1.0


@dataclass(frozen=True, eq=False)
class Penalised:
    """The network of a program within finite bounds. Each variable is a weighted sum of unipolar outputs.

    Attributes:
        strictness: a factor on everything in the energy but the objective.
    """

    form: StandardForm
    strictness: float

    @cached_property
    def _weights(self) -> Matrix:
        """y = `form.low` + `_weights` @ x."""
        each = list(map(neuron_weights, self.form.high - self.form.low, self.form.stride, strict=True))
        starts = np.cumsum([0, *map(len, each)])
        values.whole("the number of neurons", starts[-1], 1, values.MAX_NEURONS)
        return sparse.csr_array((np.concatenate(each, dtype=float), np.arange(starts[-1]), starts))

    @cached_property
    def _discrete(self) -> Array:
        """1 for each neuron that must end on a rail."""
        return np.repeat(1.0 * ~self.form.real, np.diff(self._weights.indptr))

    @cached_property
    def _limits(self) -> Limits:
        """The constraints on the outputs."""
        return self.form.limits.about(self.form.low, self._weights)

    @cached_property
    def _real_range(self) -> Array:
        """How far the real variables can move each row; 0 for a row that has none."""
        return row_lengths(self._limits.matrix * (1 - self._discrete))

    def model(self) -> Model:
        form, weights, discrete = self.form, self._weights, self._discrete
        coupling = -weights.T @ form.hessian @ weights
        # On the rails x^2 is x. Moving the squares to the bias leaves nothing to hold a neuron between them.
        squares = coupling.diagonal() * discrete
        coupling = coupling - sparse.diags_array(squares)
        bias = squares / 2 - weights.T @ form.gradient(form.low)
        # The RMS force of the objective on each neuron, over all corners.
        mean, variance = bias + coupling.sum(axis=1) / 2, (coupling * coupling).sum(axis=1) / 4
        pull = self.strictness * np.sqrt(mean**2 + variance)
        unit = rms(pull[pull > 0]) or 1.0
        penalties, influence = self._penalties(np.maximum(pull / unit, 1), unit)
        force = np.maximum(np.maximum(pull / unit, influence), _LEAST_FORCE)
        curvature = sum((p.matrix * p.matrix).sum(axis=0) for p in penalties)
        cancelled = np.minimum(_CANCELLED * curvature, _MOST_CANCELLED)
        hardness = discrete * (_HARDNESS * force**_HARDNESS_POWER + cancelled)
        # A rectifier is as stiff as any bus once it conducts.
        conducting = Quadratic(coupling, penalties=[Penalty(p.matrix, 0.0, p.weight) for p in penalties])
        rates = measure_rates(Model(conducting, plain_neuron(_RECIPE.output, unit)))
        stiffness = rates.stiffness + hardness.max()
        fades = bool(penalties) and self._real_range.any()
        boost = 1 / _TRACE if fades else 1.0
        penalties = [Penalty(p.matrix, p.target, boost * p.weight, p.sense) for p in penalties]
        return search(
            hardened(coupling, bias, form.objective(form.low), penalties, boost * unit * hardness),
            _FADING if fades else _RECIPE,
            unit=boost * unit,
            size=math.sqrt(stiffness),
            couplings=coupling.nnz + 2 * sum(p.matrix.nnz for p in penalties),
            stiffness=stiffness,
            softness=hardness,
            fading=Quadratic(boost / _FULL_AT * coupling, boost / _FULL_AT * bias) if fades else None,
        )

    def readings(self, x: Array) -> list[Array]:
        """The variables that outputs stand for, at each resolution in turn."""
        form = self.form
        y = form.low + self._weights @ np.where(self._discrete, x > 0.5, x)
        spans = form.real * (form.high - form.low)
        return [form.rounded(y, step * spans) for step in _RESOLUTIONS] if spans.any() else [y]

    def _penalties(self, pull: Array, unit: float) -> tuple[list[Penalty], Array]:
        """Penalties that outweigh the `pull`, in units, on each neuron; and its largest relative weight in a row."""
        rows, low, high = self._limits.matrix, self._limits.low, self._limits.high
        if not rows.nnz:
            return [], np.zeros(len(pull))
        largest = maxima(abs(rows), axis=1)
        largest[largest == 0] = 1
        grain = np.where(self._real_range, 0, self._limits.grains())
        # An inequality's end that lies between two of its row's values is moved to the one inside.
        step, movable = np.where(grain, grain, 1), (grain > 0) & (low < high)
        low = np.where(movable, step * np.ceil(low / step - 1e-6), low)
        high = np.where(movable, step * np.floor(high / step + 1e-6), high)
        least, most = rows.minimum(0).sum(axis=1), rows.maximum(0).sum(axis=1)
        binding = (least < low) | (most > high)
        # An end that is far out of reach would only add a force too large to step through.
        ends = np.array([low, high])
        low, high = np.where(np.isinf(ends), ends, np.clip(ends, least - largest, most + largest))
        firmness = np.where(low == high, _EQUALITY, _INEQUALITY) / np.maximum(grain / largest, _FINEST)
        firmness = np.where(self._real_range, _REAL, firmness) * maxima((rows != 0) * pull, axis=1)
        # A penalty has one weight, so each row is scaled by the square root of the weight that it needs.
        scale = np.sqrt(firmness) / largest
        scaled, targets = (rows * scale[:, None]).tocsr(), scale * np.where(np.isfinite(low), low, high)
        groups = {"==": low == high, ">=": np.isinf(high), "<=": np.isinf(low)}
        members = {sense: np.flatnonzero(group & binding) for sense, group in groups.items()}
        penalties = [Penalty(scaled[k], targets[k], unit, sense) for sense, k in members.items() if len(k)]
        return penalties, maxima(abs(rows * (binding / largest)[:, None]), axis=0)
