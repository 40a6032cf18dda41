"""The equation that the reference integrator takes. It allows for all that imperfect parts can do."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hoptank.circuit.model.force import Force
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.model.schedule import Schedule
from hoptank.circuit.values import Array, Matrix


@dataclass(frozen=True, eq=False, kw_only=True)
class Dynamics:
    """A network whose neurons may all differ, and whose force need not be a gradient.

        capacitance du/dt = force(x, t) - leak u - crosstalk u
                            + noise_gain noise_amplitude(v) noise - drift_gain extra_drift(v)
        x = transfer(v),    v = (u - offset) / width

    The noise is read in Stratonovich's sense, as a circuit reads it. With capacitance and both gains
    at 1, this is the model's Ito equation. Each array has one entry a neuron; `neuron` gives the
    output convention alone.

    Attributes:
        crosstalk: the leak from each neuron that another's u drives, through wires that they share.
        noise_lag: the time constant of a filter behind each source of held noise; 0 for none.
    """

    force: Force
    temperature: Schedule
    neuron: Neuron
    capacitance: Array
    width: Array
    leak: Array
    offset: Array
    noise_gain: Array
    drift_gain: Array
    crosstalk: Matrix
    noise_lag: float = 0.0

    @staticmethod
    def of(model: Model) -> Dynamics:
        """The ideal network of a model."""
        ones = np.ones(model.size)
        return Dynamics(
            force=model.force,
            temperature=model.temperature,
            neuron=model.neuron,
            capacitance=ones,
            width=model.neuron.width * ones,
            leak=ones / model.neuron.tau,
            offset=0 * ones,
            noise_gain=ones,
            drift_gain=ones,
            crosstalk=sparse.csr_array((model.size, model.size)),
        )

    @property
    def leaks(self) -> Matrix:
        """The leak and the crosstalk as one matrix."""
        return self.crosstalk + sparse.diags_array(self.leak)

    def outputs(self, u: Array) -> Array:
        """x, for states along the last axis of `u`."""
        return self.neuron((u - self.offset) * (self.neuron.width / self.width))
