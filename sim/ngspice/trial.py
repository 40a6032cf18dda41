"""A vendor's op-amp, tried alone as a follower and as an inverter before any network is built of it."""

import math
import re
import warnings
from dataclasses import replace
from functools import lru_cache

import numpy as np

from hoptank.circuit.amplifiers import opamp
from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.netlist.writer import VENDOR_OPTIONS, spice_lines
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.spice.deck import Deck, Header
from hoptank.circuit.spice.elements import Element
from hoptank.circuit.spice.pinout import ROLES
from hoptank.circuit.spice.text import literal
from hoptank.circuit.spice.vendor import Measured, VendorOpAmp
from hoptank.circuit.values import Array
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.installation import find_ngspice
from hoptank.sim.ngspice.process import run_deck

#: How far the follower and the inverter may be from their gains of 1 and -1, and how large an op-amp's offset may be.
GAIN_LIMIT, OFFSET_LIMIT_VOLTS = 0.02, 0.05
# The trial's unit of time, which is long enough for a bandwidth of a few kilohertz.
_SECONDS = 1e-2
# The input's corners, in that unit and in Vo. Only the sharp step at the end sets an unstable op-amp ringing.
_DRIVE = ((0, 0), (1, 0), (2, 1), (3, 1), (4, -1), (5, -1), (5 + 1e-7, -0.95))
_END = 6
# Outputs are read just before the input leaves each of its levels: 0, Vo and -Vo.
_AT_ZERO, _AT_HIGH, _AT_LOW = 0.95, 2.95, 4.95
_STEPS, _MOST_POINTS = 20, 5000
# A note is given if the op-amp's bandwidth is this many times less than the one that the network was scaled for.
_TOO_SLOW = 5.0


def characterised(hardware: Hardware) -> Hardware:
    """The hardware, with what a trial measured of its `opamp_file`. One that is no op-amp is refused."""
    if not (vendor := hardware.opamp_file):
        return hardware
    find_ngspice()
    try:
        measured = _trial(replace(vendor, measured=None), hardware.supply_volts, hardware.output_volts)
    except (InputError, SimulatorError) as error:
        pins = ", ".join(f"{pin} as {role}" for pin, role in zip(vendor.pins, ROLES, strict=True))
        raise InputError(
            f"circuit.opamp_file: {vendor.name} doesn't behave as an op-amp: {error}. It was tried with pin {pins},"
            f" and circuit.supply_volts = {hardware.supply_volts:g}; check those against its data sheet"
        ) from None
    if not vendor.measured and measured.bandwidth * _TOO_SLOW < hardware.opamp_bandwidth:
        note = (
            f"{vendor.name} has a gain-bandwidth near {measured.bandwidth:.2g} Hz, and the network's speed suits"
            f" {hardware.opamp_bandwidth:g} Hz; set circuit.opamp_bandwidth to match it"
        )
        warnings.warn(note, DesignNote, stacklevel=2)
    return replace(hardware, opamp_file=replace(vendor, measured=measured))


@lru_cache(maxsize=32)
def _trial(vendor: VendorOpAmp, supply_volts: float, volts: float) -> Measured:
    hardware = Hardware(amplifier="opamp", opamp_file=vendor, supply_volts=supply_volts, output_volts=volts)
    try:
        return _driven(hardware, _at_rest(hardware, power_up=False))
    except SimulatorError as error:
        error.discard_files()
    except InputError:
        pass
    # With nothing to start from, ngspice may find no operating point, or one in which the model is latched.
    return _driven(hardware, _at_rest(hardware, power_up=True))


def _at_rest(hardware: Hardware, *, power_up: bool) -> Measured:
    """The voltage of each of the model's nodes in a follower of 0 V."""
    waves = _run(hardware, opamp.scaler("0", "out", 1.0), uic=power_up)
    inner = {name.removeprefix("xscale."): waves[name][-1] for name in waves if name.startswith("xscale.")}
    # The nodes that are left out are ngspice's own, and differ from version to version.
    rest = ((node, float(volts)) for node, volts in inner.items() if not re.search(r"#|_int\d", node))
    return Measured(rest=tuple(rest))


def _driven(hardware: Hardware, known: Measured) -> Measured:
    """Drive a follower and an inverter, and add the offset, bias current and bandwidth to what is `known`."""
    volts = hardware.output_volts
    drive = " ".join(literal(n) for time, level in _DRIVE for n in (time * _SECONDS, level * volts))
    elements = [
        Element("Vdrive", ("drive", "0"), f"pwl({drive})"),
        *opamp.scaler("drive", "follower", 1.0),
        *opamp.inverter("drive", "inverter"),
    ]
    vendor = replace(hardware.opamp_file, measured=known)
    waves = _run(replace(hardware, opamp_file=vendor), elements, uic=True)

    def read(node: str, *times: float) -> Array:
        return np.interp(times, waves["time"] / _SECONDS, waves[node])

    for role, node, sign in (("a follower", "follower", 1), ("an inverter", "inverter", -1)):
        zero, high, low = found = read(node, _AT_ZERO, _AT_HIGH, _AT_LOW)
        gains = sign * np.array([high - zero, zero - low]) / volts
        if not (abs(zero) <= 2 * OFFSET_LIMIT_VOLTS and np.abs(gains - 1).max() <= GAIN_LIMIT):
            outputs = ", ".join(f"{each:.3g}" for each in found)
            raise InputError(f"as {role} it turns 0, {volts:g} and {-volts:g} V into {outputs} V")
    # With its inputs swapped, a model can still balance on the right voltage, but on a drive of the wrong sign.
    offset, falling, rising, risen = read("invert", _AT_ZERO, 1.5, 3.25, 3.75)
    if falling < risen:
        raise InputError("its output falls as its + input rises, so its inputs are swapped")
    # The inverter passes the same voltage on both ramps, so what differs at its input is due to their slopes.
    slopes, lag = 3 * volts / _SECONDS, float(falling - rising)
    return replace(
        known,
        offset_volts=float(offset),
        bias_amps=float(read("inverter", _AT_ZERO)[0] - 2 * offset) / opamp.STAGE_OHMS,
        bandwidth=slopes / (2 * math.pi * lag) if lag > 0 else math.inf,
    )


def _run(hardware: Hardware, elements: list[Element], *, uic: bool) -> dict[str, Array]:
    step = literal(_SECONDS / _STEPS)
    lines = [
        "hoptank: an op-amp on its own",
        *spice_lines(hardware.chosen_amplifier.subcircuits(), elements),
        f".options {VENDOR_OPTIONS} vntol=1e-5 abstol=1e-9 filetype=binary",
        f".tran {step} 1 0 {step}{' uic' * uic}",
        ".end\n",
    ]
    header = Header(neurons=0, seed=0, time_unit=_SECONDS, input_volts=1, output_volts=1, noise_interval=0)
    with run_deck(Deck("\n".join(lines), header), _END, points=_MOST_POINTS) as run:
        if run.end < _DRIVE[-1][0]:
            run.verify_end()
        if run.reached(_END) < _END:
            raise InputError("it oscillates, or never settles, at a gain of 1")
        table = np.array(run.raw.table)
    return {name: table[:, column] for name, column in run.raw.columns.items()}
