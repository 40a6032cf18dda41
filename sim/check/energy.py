"""The energy leg: the design's part values against the mathematics, within the imperfections that it declares.

The parts leg holds a deck to those values, and the as-built model is read from them. Without this
leg, a fault in the builder would be in both, and would cancel out.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse, special

from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.model import Model
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.network.parts import Crossbar
from hoptank.circuit.network.series import for_capacitors, worst_ratio
from hoptank.circuit.values import Array
from hoptank.sim.check.verdict import PASSED, Fault, Leg, how_far

_ROUNDING = 1 + 1e-9
# Chance alone gives so many open or stuck cells this seldom.
_FALSE_ALARM = 1e-9


def judge_energy(model: Model, circuit: Circuit) -> Leg:
    """Hold each value in `circuit` to the one that `model` asks for."""
    hardware, scales, wiring = circuit.hardware, circuit.scales, Wiring(circuit)
    neurons = [str(i) for i in range(model.size)]
    # An inverting amplifier turns the sign of every current into its summing node.
    amps = scales.amps * (-1 if wiring.active else 1)
    couplings = _Cells(model.force.mix, circuit.crossbar, amps, circuit, bus=False)
    faults = [
        *couplings.faults(neurons, wiring.signals),
        *_neurons(model, circuit, couplings),
        *_active_parts(model, circuit),
    ]
    for (place, stage), built in zip(model.force.placed(), circuit.stages, strict=True):
        if stage.mix and built.summers:
            amps = -scales.signal_volts[place] / built.summers.feedback_ohms
            cells = _Cells(stage.mix, built.summers.crossbar, amps, circuit, bus=True)
            faults += cells.faults(wiring.signals[place], wiring.signals)
    if faults:
        return Leg.of_faults("energy", faults)
    allowed = ", within its declared imperfections" if hardware.imperfections else ""
    return Leg("energy", PASSED, f"the design's part values are those that the energy asks for{allowed}")


class _Cells:
    """Each crossing of a crossbar that has a resistor or should have one.

    Attributes:
        wanted, found: its conductance, signed, and in units of its row's `amps`.
        full: the greatest that its block should have, which a stuck cell has and the bits are shares of.
        ratio: the factor by which rounding to the series, and tolerance, may change a value.
    """

    def __init__(self, mix: Mix, crossbar: Crossbar, amps: Array, circuit: Circuit, *, bus: bool) -> None:
        self.hardware, self.bus, volts = circuit.hardware, bus, circuit.scales.signal_volts
        self.bias, self.wanted_bias = crossbar.bias_amps / amps, mix.bias
        built = np.where(crossbar.inverted, -1, 1) / (crossbar.ohms * amps[crossbar.rows])
        # One complex matrix lines the two up, crossing by crossing.
        both = sparse.coo_array(
            mix.widened(len(volts)).multiply(1 / volts)
            + sparse.csr_array((1j * built, (crossbar.rows, crossbar.signals)), shape=(len(amps), len(volts)))
        )
        both.eliminate_zeros()
        (self.rows, self.signals), self.wanted, self.found = both.coords, both.data.real, both.data.imag
        block = np.searchsorted([stage.place.start for stage in circuit.stages], self.signals, side="right")
        # A bus's bits are shared by its rows as conductances, whatever each row's own scale.
        scale = np.abs(amps[self.rows]) if bus else np.ones(len(self.rows))
        largest = np.zeros(len(circuit.stages) + 1)
        np.maximum.at(largest, block, np.abs(self.wanted) * scale)
        self.full = largest[block] / scale
        # A bus's `amps` hold the tolerance of its feedback resistor, and `full` that of two rows'.
        self.ratio = _resistor_ratio(self.hardware) * (_ratio(self.hardware.tolerance) ** 3 if bus else 1.0)

    def faults(self, labels: Sequence[str], signals: Sequence[str]) -> Iterator[Fault]:
        for k in np.flatnonzero(~self._excused()).tolist():
            row, wanted, found = int(self.rows[k]), self.wanted[k], self.found[k]
            error = (found - wanted) / (wanted or self.full[k] or found)
            yield _fault(f"R{labels[row]}_{signals[self.signals[k]]}", error, None if self.bus else row)
        name, buses = ("I{}", labels) if self.bus else ("Ibias{}", ())
        yield from _beyond(name, self.bias, self.wanted_bias, self.ratio, buses)

    def _excused(self) -> Any:
        """Which cells are right, or are open or stuck, if no more are than chance allows."""
        hardware, ratio, size = self.hardware, self.ratio, np.abs(self.wanted)
        found = np.where(self.wanted < 0, -1, 1) * self.found
        half_bit = self.full / (2 * (2**hardware.bits - 1)) * _ROUNDING if hardware.bits else 0.0
        least, most = np.maximum(size / ratio - half_bit, 0), (size + half_bit * (size > 0)) * ratio
        right = (least <= found) & (found <= most)
        open_ = ~right & (found == 0)
        # An empty crossing can stick, with either sign.
        stuck = ~right & _near(np.abs(found), self.full, ratio) & ((found > 0) | (size <= half_bit))
        crossings = len(size) + (0 if self.bus else len(self.bias) ** 2)
        kinds = ((open_, len(size), hardware.open_cells), (stuck, crossings, hardware.stuck_cells))
        for cells, count, chance in kinds:
            if cells.any() and special.bdtrc(cells.sum() - 1, count, chance) > _FALSE_ALARM:
                right |= cells
        return right


def _neurons(model: Model, circuit: Circuit, couplings: _Cells) -> Iterator[Fault]:
    hardware, scales, size = circuit.hardware, circuit.scales, model.size
    tolerance = hardware.tolerance if hardware.capacitor_tolerance is None else hardware.capacitor_tolerance
    ratio = worst_ratio(for_capacitors(hardware.series)) * _ratio(tolerance)
    yield from _beyond("C{}", circuit.capacitance, scales.capacitance, ratio)

    wanted, own = 1 / (model.neuron.tau * scales.input_volts), 1 / (circuit.leak_ohms * scales.amps)
    ratio = _resistor_ratio(hardware)
    found, allowed = own, (ratio - 1) * np.abs(own)
    if circuit.topology == "passive":
        # The couplings leak too, and the leak resistor was chosen before their faults were known.
        siemens = np.abs(couplings.found)
        doubt = (ratio - 1) * siemens
        if hardware.open_cells or hardware.stuck_cells:
            lost = (couplings.found == 0) | _near(siemens, couplings.full, ratio)
            doubt += lost * couplings.full * ratio
        found = own + np.bincount(couplings.rows, siemens, size)
        allowed += np.bincount(couplings.rows, doubt, size)
    for i in np.flatnonzero(np.abs(found - wanted) > allowed + 1e-9 * wanted):
        yield _fault(f"Rleak{i}", (found[i] - wanted) / (wanted or abs(found[i])), int(i))


def _active_parts(model: Model, circuit: Circuit) -> Iterator[Fault]:
    """The noise's two gains, and each active part's own errors."""
    hardware, amps, noise = circuit.hardware, circuit.scales.amps, circuit.noise
    if noise:
        yield from _beyond("Xnoise{}:gain", noise.gain_amps, amps, _ratio(hardware.multiplier_error))
        yield from _beyond("Xnoise{}:drift", noise.drift_amps, amps, _ratio(hardware.diode_mismatch))
    if noise and noise.diode_amps is not None:
        saturation = amps * model.temperature.peak(model.duration) / (4 * model.neuron.half_range)
        for way, diodes in zip("ab", noise.diode_amps, strict=True):
            yield from _beyond("Ddrift{}" + way, diodes, saturation, _ratio(hardware.diode_mismatch))
    if mismatch := circuit.mismatch:
        offset, gain, product = hardware.offset_volts, hardware.gain_spread, hardware.multiplier_error
        for name, errors, limit in (
            ("an amplifier's offset", mismatch.amplifiers.offset_volts, offset),
            ("an amplifier's slope", mismatch.amplifiers.slope, gain),
            ("an inverter's offset", mismatch.inverters.offset_volts, 2 * offset),
            ("an inverter's gain", mismatch.inverters.slope, gain),
            ("a multiplier's offset", mismatch.multipliers.offset_volts, product * hardware.output_volts),
            ("a multiplier's gain", mismatch.multipliers.slope, product),
            ("an op-amp's offset", mismatch.opamp_volts, offset),
        ):
            if (worst := float(np.abs(errors).max())) > limit * _ROUNDING:
                detail = f"is off by {worst:.3g}, where the design allows {limit:.3g}"
                yield Fault(name, worst / (limit or worst), detail)


def _beyond(
    name: str, found: Array, wanted: Array, ratio: float, buses: Sequence[str] = ()
) -> Iterator[Fault]:
    """The values that are too far off. The braces in `name` take the neuron's number, or else the bus's label."""
    for i in np.flatnonzero(~_near(found, wanted, ratio)).tolist():
        error = (found[i] - wanted[i]) / (wanted[i] or found[i])
        yield _fault(name.format(buses[i]), error, None) if buses else _fault(name.format(i), error, i)


def _near(found: Array, wanted: Array, ratio: float) -> Any:
    """Whether each value has the wanted sign, and a size within a factor of `ratio`."""
    return (found * wanted >= 0) & (abs(found) <= abs(wanted) * ratio) & (abs(wanted) <= abs(found) * ratio)


def _ratio(tolerance: float) -> float:
    return _ROUNDING / (1 - tolerance)


def _resistor_ratio(hardware: Hardware) -> float:
    return worst_ratio(hardware.series) * _ratio(hardware.tolerance)


def _fault(name: str, error: float, neuron: int | None) -> Fault:
    words = how_far(error, "is {} stronger than", "is {} weaker than")
    detail = "has the opposite sign to what" if error < -1 else words
    return Fault(name, float(error), f"{detail} the energy asks for", neuron)
