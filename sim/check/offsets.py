"""A vendor's op-amp has an offset and a bias current, and a right deck shows them. This puts them in the circuit."""

from dataclasses import replace

from hoptank.circuit.amplifiers import opamp
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.parts import Crossbar, Summers


def with_opamp_offsets(circuit: Circuit) -> Circuit:
    """A circuit of perfect op-amps whose offsets and biases err as those of its measured `opamp_file` do."""
    hardware, mismatch = circuit.hardware, circuit.errors
    if not (hardware.opamp_file and (measured := hardware.opamp_file.measured)):
        return circuit
    volts, amps = measured.offset_volts, measured.bias_amps

    def drained(crossbar: Crossbar, amps: float) -> Crossbar:
        return replace(crossbar, bias_amps=crossbar.bias_amps - amps)

    def biased(summers: Summers | None) -> Summers | None:
        return summers and replace(summers, crossbar=drained(summers.crossbar, amps))

    inverters = mismatch.inverters.offset_volts + 2 * volts + amps * opamp.STAGE_OHMS
    input_volts, input_amps = circuit.amplifier.input_errors(circuit.neuron, circuit.scales.input_volts)
    amplifiers = mismatch.amplifiers.offset_volts - input_volts
    return replace(
        circuit,
        crossbar=drained(circuit.crossbar, amps if circuit.topology == "active" else input_amps),
        stages=tuple(replace(stage, summers=biased(stage.summers)) for stage in circuit.stages),
        mismatch=replace(
            mismatch,
            amplifiers=replace(mismatch.amplifiers, offset_volts=amplifiers),
            inverters=replace(mismatch.inverters, offset_volts=inverters),
            opamp_volts=mismatch.opamp_volts + volts,
        ),
    )
