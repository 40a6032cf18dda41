"""The neuron: its output stage, its leak, and the two terms that its noise needs.

The formulas take `v = u / width`. They use numpy's ufuncs alone, so the integrator compiles
them and the netlister prints them from this one text.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from hoptank.circuit.values import Array, choice, positive, set_fields

# Without a leak, u runs away while the temperature is 0, and cosh and sinh would overflow.
CLAMP = 15.0

# name: (centre, half-range)
_OUTPUTS = {"bipolar": (0.0, 1.0), "unipolar": (0.5, 0.5), "linear": (0.0, 1.0)}


def transfer(v: Any, centre: Any, half_range: Any, linear: bool) -> Any:
    """The output x = g(u)."""
    return centre + half_range * (v if linear else np.tanh(v))


def clamped(v: Any) -> Any:
    """What the noise's two terms are given for v."""
    return np.minimum(np.maximum(v, -CLAMP), CLAMP)


def noise_amplitude(v: Any, root_temperature: Any, width: Any, half_range: Any) -> Any:
    """sqrt(2 Temp / f(x)), written so that nothing cancels near the rails."""
    return np.sqrt(2 * width / half_range) * root_temperature * np.cosh(v)


def extra_drift(v: Any, temperature: Any, half_range: Any) -> Any:
    """The pull towards u = 0 that makes band-limited (Stratonovich) noise realise the Ito equation."""
    return 0.5 / half_range * temperature * np.sinh(2 * v)


@dataclass(frozen=True, kw_only=True)
class Neuron:
    """What every neuron of a network has in common.

    Attributes:
        output: "bipolar" is tanh(u/width), "unipolar" is (1 + tanh(u/width))/2, "linear" is u/width.
        width: w, the range of u over which the output swings.
        tau: the leak's time constant, in model time; `inf` for no leak.
    """

    output: str = "bipolar"
    width: float = 1.0
    tau: float = 1.0

    def __post_init__(self) -> None:
        set_fields(self, output=choice("output", self.output, _OUTPUTS), width=positive("width", self.width))
        set_fields(self, tau=math.inf if self.tau in (math.inf, "inf") else positive("tau", self.tau))

    @property
    def centre(self) -> float:
        return _OUTPUTS[self.output][0]

    @property
    def half_range(self) -> float:
        return _OUTPUTS[self.output][1]

    @property
    def linear(self) -> bool:
        return self.output == "linear"

    @property
    def rails(self) -> tuple[float, float]:
        """The lowest and highest output. A linear output has these as its nominal range."""
        return self.centre - self.half_range, self.centre + self.half_range

    def __call__(self, u: Any) -> Any:
        """The output x = g(u)."""
        return transfer(u / self.width, self.centre, self.half_range, self.linear)

    def mobility(self, x: Array) -> Array:
        """f(x) = g'(u), as a function of the output."""
        s = np.zeros_like(x) if self.linear else (x - self.centre) / self.half_range
        return self.half_range / self.width * (1 - s**2)

    def leak_energy(self, x: Array) -> Array:
        """L, the sum over the last axis of (1/tau) times the integral of g^-1 from the centre to x."""
        s = (x - self.centre) / self.half_range
        each = s**2 if self.linear else xlogy(1 + s, 1 + s) + xlogy(1 - s, 1 - s)
        return self.half_range * self.width / (2 * self.tau) * each.sum(axis=-1)
