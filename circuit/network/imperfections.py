"""From the parts that the mathematics asks for, to values that are sold, and then to one Monte Carlo sample."""

from dataclasses import replace

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.hardware import RANDOM, Hardware
from hoptank.circuit.network.parts import Crossbar, Errors, Mismatch, Noise, Summers
from hoptank.circuit.network.series import nearest
from hoptank.circuit.seeds import stream
from hoptank.circuit.values import MAX_COUPLINGS, Array, Indices


def rounded(crossbar: Crossbar, hardware: Hardware, blocks: Indices, amps: Array) -> Crossbar:
    """A crossbar rounded to its bits and its series. `blocks` numbers each signal's stage; `amps` scales each row."""
    if hardware.bits:
        level = _full_scale(crossbar, blocks, amps) / (2**hardware.bits - 1)
        crossbar = _with_conductances(crossbar, level * np.floor(1 / (crossbar.ohms * level) + 0.5))
    if hardware.series:
        # A bias is a resistor from a rail.
        rail = hardware.supply_volts
        with np.errstate(divide="ignore"):
            bias = rail / nearest(rail / crossbar.bias_amps, hardware.series)
        crossbar = replace(crossbar, ohms=nearest(crossbar.ohms, hardware.series), bias_amps=bias)
    return replace(crossbar, wire_ohms=hardware.wire_ohms)


def monte_carlo_sample(circuit: Circuit, blocks: Indices) -> Circuit:
    """The circuit with each part's random error, drawn from its seed."""
    hardware = circuit.hardware
    if not set(RANDOM) & set(hardware.imperfections):
        return circuit
    chance, tolerance = _Chance(circuit.seed), hardware.tolerance
    capacitors = tolerance if hardware.capacitor_tolerance is None else hardware.capacitor_tolerance
    crossbar = _scattered(circuit.crossbar, hardware, blocks, circuit.scales.amps, chance, square=True)

    def scattered(summers: Summers) -> Summers:
        amps = np.ones_like(summers.feedback_ohms)
        cells = _scattered(summers.crossbar, hardware, blocks, amps, chance, square=False)
        return Summers(cells, chance.near(summers.feedback_ohms, tolerance))

    stages = [replace(each, summers=each.summers and scattered(each.summers)) for each in circuit.stages]
    return replace(
        circuit,
        crossbar=crossbar,
        stages=tuple(stages),
        capacitance=chance.near(circuit.capacitance, capacitors),
        leak_ohms=chance.near(circuit.leak_ohms, tolerance),
        mismatch=_mismatch(circuit, chance),
        noise=circuit.noise and _noise(circuit.noise, hardware, chance),
    )


class _Chance:
    """A fresh stream for each draw, so that changing one imperfection leaves the others as they fell."""

    def __init__(self, seed: int) -> None:
        self._source = stream(seed, "mismatch")

    def generator(self) -> np.random.Generator:
        return self._source.spawn(1)[0]

    def within(self, limit: float, count: int | tuple[int, ...]) -> Array:
        return limit * self.generator().uniform(-1, 1, count)

    def near(self, values: Array, share: float) -> Array:
        return values * (1 + self.within(share, values.shape))


def _scattered(
    crossbar: Crossbar, hardware: Hardware, blocks: Indices, amps: Array, chance: _Chance, square: bool
) -> Crossbar:
    """Faults, then tolerance. In the `square` of outputs by neurons, an empty crossing can stick too."""
    count, fault = len(crossbar.ohms), chance.generator().random((2, len(crossbar.ohms)))
    full = _full_scale(crossbar, blocks, amps)
    siemens = np.where(fault[0] < hardware.stuck_cells, full, 1 / crossbar.ohms)
    siemens = siemens * (fault[1] >= hardware.open_cells) / chance.near(np.ones(count), hardware.tolerance)
    generator, size, couplings = chance.generator(), len(amps), blocks[crossbar.signals] == 0
    bias = crossbar.bias_amps / chance.near(np.ones(size), hardware.tolerance)
    scattered = replace(_with_conductances(crossbar, siemens), bias_amps=bias)
    if not (square and hardware.stuck_cells and couplings.any()):
        return scattered
    if size**2 * hardware.stuck_cells > MAX_COUPLINGS:
        raise InputError(f"circuit.stuck_cells would add over {MAX_COUPLINGS:,} resistors; lower it")
    stuck = generator.choice(size**2, generator.binomial(size**2, hardware.stuck_cells), replace=False)
    rows, signals = np.divmod(np.setdiff1d(stuck, (crossbar.rows * size + crossbar.signals)[couplings]), size)
    ohms = (crossbar.ohms * amps[crossbar.rows])[couplings].min() / amps[rows]
    return replace(
        scattered,
        rows=np.append(scattered.rows, rows),
        signals=np.append(scattered.signals, signals),
        inverted=np.append(scattered.inverted, generator.random(len(rows)) < 0.5),
        ohms=np.append(scattered.ohms, ohms * (1 + hardware.tolerance * generator.uniform(-1, 1, len(rows)))),
    )


def _full_scale(crossbar: Crossbar, blocks: Indices, amps: Array) -> Array:
    """For each resistor, the conductance that the largest weight from the same stage would have in its row."""
    block, row_amps = blocks[crossbar.signals], amps[crossbar.rows]
    largest = np.zeros(blocks.max() + 1)
    np.maximum.at(largest, block, 1 / (crossbar.ohms * row_amps))
    return largest[block] * row_amps


def _with_conductances(crossbar: Crossbar, siemens: Array) -> Crossbar:
    kept = siemens > 0
    rows, signals, inverted = crossbar.rows[kept], crossbar.signals[kept], crossbar.inverted[kept]
    return replace(crossbar, rows=rows, signals=signals, inverted=inverted, ohms=1 / siemens[kept])


def _mismatch(circuit: Circuit, chance: _Chance) -> Mismatch | None:
    hardware, signals = circuit.hardware, len(circuit.scales.signal_volts)
    offset, error = hardware.offset_volts, hardware.multiplier_error

    def errors(volts: float, share: float, count: int) -> Errors:
        return Errors(chance.within(volts, count), chance.within(share, count))

    mismatch = Mismatch(
        amplifiers=errors(offset, hardware.gain_spread, circuit.size),
        # An inverter's noise gain is 2.
        inverters=errors(2 * offset, hardware.gain_spread, signals),
        multipliers=errors(error * hardware.output_volts, error, signals),
        opamp_volts=chance.within(offset, signals),
    )
    return mismatch if offset or error or hardware.gain_spread else None


def _noise(noise: Noise, hardware: Hardware, chance: _Chance) -> Noise:
    diodes = chance.near(np.ones((2, len(noise.gain_amps))), hardware.diode_mismatch)
    return replace(
        noise,
        gain_amps=chance.near(noise.gain_amps, hardware.multiplier_error),
        drift_amps=noise.drift_amps * diodes.mean(axis=0),
        diode_amps=None if noise.diode_amps is None else noise.diode_amps * diodes,
    )
