"""A vendor's op-amp has an offset and a bias current, and a right deck shows them. This puts them in the circuit."""

from dataclasses import replace

from hoptank.circuit.amplifiers import opamp, pair
from hoptank.circuit.network.parts import Circuit, Crossbar, Summers


def with_opamp_offsets(circuit: Circuit) -> Circuit:
    """A circuit of perfect op-amps whose stages and biases err as those of its measured `opamp_file` do."""
    hardware, spread = circuit.hardware, circuit.stage_errors
    if not (hardware.opamp_file and (measured := hardware.opamp_file.measured)):
        return circuit
    volts, amps = measured.offset_volts, measured.bias_amps

    def drained(crossbar: Crossbar) -> Crossbar:
        return replace(crossbar, bias_amps=crossbar.bias_amps - amps)

    inverters = spread.inverters.offset_volts + 2 * volts + amps * opamp.STAGE_OHMS
    amplifiers = spread.amplifiers.offset_volts
    if pairs := hardware.amplifier == "bjt":
        gain = pair.drive_gain(hardware, circuit.neuron, circuit.scales.input_volts * circuit.neuron.width)
        amplifiers = amplifiers - opamp.scaler_offset(gain, volts, amps)
    return replace(
        circuit,
        crossbar=drained(circuit.crossbar) if pairs or circuit.topology == "active" else circuit.crossbar,
        stages=tuple(
            replace(stage, crossbar=drained(stage.crossbar)) if isinstance(stage, Summers) else stage
            for stage in circuit.stages
        ),
        spread=replace(
            spread,
            amplifiers=replace(spread.amplifiers, offset_volts=amplifiers),
            inverters=replace(spread.inverters, offset_volts=inverters),
            opamp_volts=spread.opamp_volts + volts,
        ),
    )
