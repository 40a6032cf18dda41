"""Whether a run meets the conditions under which it must end in a ground state (Kesidis, Theorem 4.1)."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from hoptank.circuit.model.model import Model
from hoptank.circuit.model.schedule import VANISHED, Decay, Logarithmic
from hoptank.circuit.printing import aligned
from hoptank.sim.theory.energy_range import EnergyRange, energy_range

_WORDS = {True: "met", False: "not met", None: "undecided"}
_HEADLINES = {
    True: "The convergence theorem applies: in the long run, x converges in probability to the ground states.",
    False: "The convergence theorem doesn't apply, so a ground state is not guaranteed:",
    None: "Whether the convergence theorem applies is undecided:",
}


@dataclass(frozen=True)
class Condition:
    """One condition. `met` is None where a bound on M, or a schedule's formula, leaves it open."""

    name: str
    met: bool | None
    detail: str


@dataclass(frozen=True, repr=False)
class Conditions:
    """The theorem's conditions, and M where the network has one."""

    conditions: tuple[Condition, ...]
    energy_range: EnergyRange | None = None

    @property
    def met(self) -> bool | None:
        verdicts = {condition.met for condition in self.conditions}
        return False if False in verdicts else None if None in verdicts else True

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        span = self.energy_range
        return {
            "met": self.met,
            "energy_range": span and asdict(span) | {"exact": span.exact},
            "conditions": [asdict(condition) for condition in self.conditions],
        }

    def __repr__(self) -> str:
        rows = ((each.name, _WORDS[each.met], each.detail) for each in self.conditions)
        return "\n".join([_HEADLINES[self.met], *aligned(rows, widths=(19, 9))])


def theorem_conditions(model: Model) -> Conditions:
    """Judge a model's schedules as they would go on past its duration."""
    if model.asymmetry or model.neuron.linear:
        reason = model.asymmetry or "the outputs are linear"
        return Conditions((Condition("a bounded energy", False, reason),))
    span, tau = energy_range(model.energy, model.neuron), model.neuron.tau
    logarithmic = isinstance(model.temperature, Logarithmic)
    kind, start = type(model.temperature).__name__.lower(), float(model.temperature(0.0))
    hot = True if start > 2 * span.upper else False if start <= 2 * span.lower else None
    conditions = [
        Condition("logarithmic cooling", logarithmic, f"the schedule is {kind}"),
        Condition("Temp(0) > 2M", hot, f"Temp(0) = {start:.6g}, {span}"),
        Condition("no leak", math.isinf(tau), f"tau = {tau:g}"),
        _gamma_fades(model.gamma.decay, model.temperature.decay),
    ]
    if any(waveform.decay != VANISHED for waveform in model.inputs.values()):
        conditions.append(Condition("no inputs", False, "a waveform drives the network for ever"))
    return Conditions(tuple(conditions), span)


def _gamma_fades(gamma: Decay | None, temperature: Decay | None) -> Condition:
    if gamma == VANISHED:
        return Condition("Gamma = o(Temp)", True, f"Gamma {_tail(gamma)}")
    met = None if gamma is None or temperature is None else gamma > temperature
    return Condition("Gamma = o(Temp)", met, f"Gamma {_tail(gamma)}, and Temp {_tail(temperature)}")


def _tail(decay: Decay | None) -> str:
    if decay is None:
        return "has no known limit"
    if decay == VANISHED:
        return "ends at 0"
    if decay.power:
        return f"falls as t^-{decay.power:g}"
    return "falls as 1/log t" if decay.log_power else "stays above 0"
