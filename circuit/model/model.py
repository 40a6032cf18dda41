"""The model: an energy, the neurons that descend it, and the course of one run.

du = [-grad(E - Gamma(t) Vaux)(x) + inputs(t) - u/tau] dt + sqrt(2 Temp(t) / f(x)) dW      (Ito)
"""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from scipy import sparse

from hoptank.circuit import values
from hoptank.circuit.errors import DesignNote, InputError, located
from hoptank.circuit.model import auxiliary
from hoptank.circuit.model.energy import Energy, Quadratic
from hoptank.circuit.model.force import Force, Patch
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.model.schedule import Schedule, as_schedule
from hoptank.circuit.model.stages import Control
from hoptank.circuit.seeds import stream
from hoptank.circuit.values import Array, check_fields, set_fields
lazy from hoptank.circuit.model.smooth import Smooth


@dataclass(frozen=True, eq=False, kw_only=True)
class Anneal:
    """The course of a run, in model units.

    Attributes:
        duration: its length.
        initial: u(0), one number or one a neuron; 0 plus jitter if None.
        jitter: the half-range, in widths, of the uniform noise that the seed adds to u(0). If None,
            0.1 without `initial` and 0 with it.
        temperature: Temp, a number or a schedule.
        auxiliary: Vaux, by name, or your own as a formula or an energy.
        gamma: Gamma, a number or a schedule.
        epsilon: the vector of the curvature, kinetic and third-order auxiliaries.
        unimodal: the homotopy's V0; |x - centre|^2 / 2 if None.
        inputs: waveforms added to the bias, by neuron.
        mode: "sample" keeps the noise and the steps fine enough to follow the law of x. "search"
            takes coarse ones, for optimisation, and makes no claim to that law.
        noise_interval: how long the circuit holds each noise sample; chosen from `mode` if None.
        step: the reference integrator's step under noise; chosen from `mode` if None.
        share_high: the share of the outputs that are high, where constraints hold it away from a half,
            as a tour's do. The network's rates are measured there.
    """

    duration: float = 10.0
    initial: Any = None
    jitter: float | None = None
    temperature: float | Schedule = 0.0
    auxiliary: str | Energy | None = None
    gamma: float | Schedule = 0.0
    epsilon: Any = 0.1
    unimodal: Energy | None = None
    inputs: Mapping[int, float | Schedule] = field(default_factory=dict)
    mode: str = "sample"
    noise_interval: float | None = None
    step: float | None = None
    share_high: float = 0.5

    def __post_init__(self) -> None:
        if isinstance(self.auxiliary, str) and re.search(r"x[_\[]?\d", self.auxiliary.lower()):
            with located("auxiliary."):
                set_fields(self, auxiliary=Smooth(self.auxiliary))
        if not isinstance(self.auxiliary, Energy | None):
            name = values.choice("auxiliary", self.auxiliary, ("none", *auxiliary.NAMES))
            set_fields(self, auxiliary=None if name == "none" else name)
        if not isinstance(self.unimodal, Energy | None):
            raise InputError(
                f"unimodal is a {type(self.unimodal).__name__}; expected a Quadratic or a Smooth"
            )
        if not isinstance(self.inputs, Mapping):
            raise InputError(f"inputs is a {type(self.inputs).__name__}; expected waveforms by neuron number")
        check_fields(self, values.positive, "duration")
        jitter = None if self.jitter is None else values.number("jitter", self.jitter, least=0)
        set_fields(self, jitter=jitter, mode=values.choice("mode", self.mode, ("sample", "search")))
        check_fields(self, values.optional_positive, "noise_interval", "step")
        if not 1e-6 <= values.number("share_high", self.share_high) <= 1 - 1e-6:
            raise InputError(f"share_high is {self.share_high}; expected 0.000001 to 0.999999")


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that the mathematics needs. The circuit and the reference each start from this."""

    energy: Energy
    neuron: Neuron = field(default_factory=Neuron)
    anneal: Anneal = field(default_factory=Anneal)

    def __post_init__(self) -> None:
        if not isinstance(self.energy, Energy):
            raise InputError(f"energy is a {type(self.energy).__name__}; expected a Quadratic or a Smooth")
        with located("energy."):
            self.energy.check_on(self.neuron.rails)
        with located("anneal."):
            if self.noisy and self.neuron.linear:
                raise InputError("temperature must be 0 for linear outputs: the noise is defined for tanh")
            if self.gamma.peak(self.duration) and self.anneal.auxiliary is None:
                raise InputError(
                    f"gamma has nothing to scale; set auxiliary to one of {', '.join(auxiliary.NAMES)}"
                )
            if self.anneal.auxiliary is not None and not self.gamma.peak(self.duration):
                note = "the auxiliary function has no effect while gamma is 0"
                warnings.warn(note, DesignNote, stacklevel=2)
            self.starts(seed=0, runs=1)
            self.force  # noqa: B018  (building it checks the auxiliary function and the inputs)

    @property
    def size(self) -> int:
        return self.energy.size

    @property
    def duration(self) -> float:
        return self.anneal.duration

    @cached_property
    def temperature(self) -> Schedule:
        return self._not_negative("temperature", self.anneal.temperature)

    @cached_property
    def gamma(self) -> Schedule:
        return self._not_negative("gamma", self.anneal.gamma)

    @property
    def noisy(self) -> bool:
        return self.temperature.peak(self.duration) > 0

    @property
    def steady(self) -> bool:
        """Whether nothing in the equation changes with time, even in a run that goes on past its duration."""
        return all(schedule.level for schedule in self.schedules)

    @property
    def schedules(self) -> list[Schedule]:
        """The temperature, and every schedule that the force follows."""
        return [self.temperature, *self.force.schedules]

    @property
    def asymmetry(self) -> str | None:
        """Why the force is not a gradient, or None where it is one."""
        return self.energy.asymmetry or (self.auxiliary.asymmetry if self.auxiliary else None)

    @cached_property
    def auxiliary(self) -> Energy | None:
        """Vaux."""
        anneal = self.anneal
        if not isinstance(anneal.auxiliary, str):
            return anneal.auxiliary and self._checked("auxiliary", anneal.auxiliary)
        centre = self.neuron.centre
        bowl = Quadratic(-sparse.eye_array(self.size), centre, self.size * centre**2 / 2)
        return auxiliary.auxiliary_function(
            anneal.auxiliary,
            self.energy,
            epsilon=values.vector("epsilon", anneal.epsilon, self.size),
            unimodal=self._checked("unimodal", anneal.unimodal) if anneal.unimodal else bowl,
            rails=self.neuron.rails,
        )

    @cached_property
    def inputs(self) -> dict[int, Schedule]:
        """The waveform added to each driven neuron's bias."""
        neuron = partial(values.whole, "inputs: a neuron", least=0, most=self.size - 1)
        waves = self.anneal.inputs.items()
        return {neuron(i): as_schedule(f"inputs.{i}", wave).over(self.duration) for i, wave in waves}

    @cached_property
    def force(self) -> Force:
        """All of the drift but the leak."""
        patch = Patch(self.size)
        self.energy.pull(patch)
        if self.auxiliary and self.gamma.peak(self.duration):
            self.auxiliary.pull(patch, -1.0, patch.stage(Control("gamma", self.gamma)))
        for i, waveform in self.inputs.items():
            if waveform.peak(self.duration):
                column = sparse.csr_array(([1.0], ([i], [0])), shape=(self.size, 1))
                patch.add(patch.stage(Control(f"input{i}", waveform)).through(column))
        return patch.force()

    def potential(self, x: Array, t: float = 0.0) -> Array:
        """E - Gamma Vaux - inputs'x + L: the Lyapunov function at Temp = 0, and -Temp log of the Gibbs law."""
        return self.potential_at(x)(t)

    def potential_at(self, x: Array) -> Callable[[float], Array]:
        """The potential of fixed states as a function of time, which evaluates each energy only once."""
        fixed = self.energy(x) + self.neuron.leak_energy(x)
        scheduled = [(waveform, x[..., i]) for i, waveform in self.inputs.items()]
        if self.auxiliary:
            scheduled.append((self.gamma, self.auxiliary(x)))
        return lambda t: fixed - sum(schedule(t) * part for schedule, part in scheduled)

    def starts(self, seed: int, runs: int) -> Array:
        """u(0) for each of the first `runs` runs of a seed, shape (runs, neurons)."""
        return self.jittered(stream(seed, "start").uniform(-1, 1, (runs, self.size)))

    def jittered(self, draws: Array) -> Array:
        """u(0) for draws between -1 and 1, with the neurons along the last axis."""
        initial, jitter = self.anneal.initial, self.anneal.jitter
        if jitter is None:
            jitter = 0.1 if initial is None else 0.0
        start = values.vector("initial", 0.0 if initial is None else initial, self.size)
        return start + jitter * self.neuron.width * draws

    def _checked(self, name: str, given: Energy) -> Energy:
        energy = given.widened(self.size)
        if energy.size != self.size:
            raise InputError(f"{name} has {energy.size} neurons; expected {self.size}, like the energy")
        with located(f"{name}."):
            energy.check_on(self.neuron.rails)
        return energy

    def _not_negative(self, name: str, given: float | Schedule) -> Schedule:
        schedule = as_schedule(name, given).over(self.duration)
        values.number(name, schedule.extremes(self.duration)[0], least=0)
        return schedule
