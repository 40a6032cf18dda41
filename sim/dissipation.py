"""Where the power goes along a simulated run, and when the run has settled."""

import numpy as np
from scipy import sparse

from hoptank.circuit.model.force import Force
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.parasitics import columns
from hoptank.circuit.network.parts import Crossbar
from hoptank.circuit.values import Array, Matrix

#: A run without noise has settled once every output stays within this share of its range from where it ends.
BAND = 0.01
# Outputs that still move in the last part of a run may not have finished.
_LAST_SHARE = 0.1


def dissipation(circuit: Circuit, force: Force, time: Array, u: Array, x: Array) -> tuple[Array, Array]:
    """Watts at each time of one run: in the network's resistors, and in the amplifiers that drive them.

    An amplifier passes its load's current from a rail, and so drops the rest of the rail's voltage.
    """
    scales, rail = circuit.scales, circuit.hardware.supply_volts
    signals = force.signals(x, time)
    wires = np.repeat(signals * scales.signal_volts[:, None], 2, axis=0)
    wires[1::2] *= -1
    inputs, active = u.T * scales.input_volts, circuit.topology == "active"

    resistors, drawn, fed = _crossbar(circuit.crossbar, wires, 0 * inputs if active else inputs)
    resistors += np.sum(inputs**2 / np.abs(circuit.leak_ohms)[:, None], axis=0)
    drivers = np.sum(np.abs(fed) * np.maximum(rail - np.abs(inputs), 0), axis=0) * active
    for built, stage in zip(circuit.stages, force.stages, strict=True):
        if (summers := built.summers) and stage.mix:
            out = stage.mix(signals) * scales.signal_volts[built.place, None]
            watts, amps, fed = _crossbar(summers.crossbar, wires, 0 * out)
            resistors += watts + np.sum(out**2 / summers.feedback_ohms[:, None], axis=0)
            drivers += np.sum(np.abs(fed) * np.maximum(rail - np.abs(out), 0), axis=0)
            drawn += amps
    return resistors, drivers + np.sum(np.abs(drawn) * np.maximum(rail - np.abs(wires), 0), axis=0)


def settling_time(circuit: Circuit, time: Array, x: Array) -> float:
    """In model time, or `inf` if the run ends too soon to tell. With noise, outputs need only keep their side."""
    neuron = circuit.neuron
    if circuit.noise:
        away = (x > neuron.centre) != (x[-1] > neuron.centre)
    else:
        away = np.abs(x - x[-1]) > BAND * 2 * neuron.half_range
    moving = np.flatnonzero(away.any(axis=1))
    settled = float(time[moving[-1] + 1]) if moving.size else 0.0
    return settled if settled <= (1 - _LAST_SHARE) * time[-1] else np.inf


def _crossbar(crossbar: Crossbar, wires: Array, nodes: Array) -> tuple[Array, Array, Array]:
    """Its watts, the amperes out of each column, and the amperes into each summing node."""
    siemens: Matrix = sparse.csr_array(
        (1 / crossbar.ohms, (crossbar.rows, columns(crossbar))), shape=(len(nodes), len(wires))
    )
    drawn = siemens.sum(axis=0)[:, None] * wires - siemens.T @ nodes
    fed = siemens @ wires - siemens.sum(axis=1)[:, None] * nodes
    watts = np.sum(wires * drawn, axis=0) - np.sum(nodes * fed, axis=0)
    return watts, drawn, fed + crossbar.bias_amps[:, None]
