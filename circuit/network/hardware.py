"""The choices that a designer makes about the circuit, as against the mathematics."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

from hoptank.circuit import values
from hoptank.circuit.amplifiers.amplifier import Amplifier
from hoptank.circuit.amplifiers.opamp import OpAmpAmplifier
from hoptank.circuit.amplifiers.pair import ROOM, ZERO_CELSIUS, PairAmplifier
from hoptank.circuit.errors import InputError
from hoptank.circuit.network.series import TOLERANCES
from hoptank.circuit.spice.vendor import VendorOpAmp
from hoptank.circuit.values import check_fields, choice, number, positive, set_fields, share, whole

AMPLIFIERS = {"ideal": Amplifier, "opamp": OpAmpAmplifier, "bjt": PairAmplifier}
DEFAULT_OPAMP = "OPA4192"

#: What differs from one Monte Carlo sample to the next.
RANDOM = (
    "tolerance", "capacitor_tolerance", "open_cells", "stuck_cells",
    "offset_volts", "gain_spread", "multiplier_error", "diode_mismatch",
)  # fmt: skip
IMPERFECTIONS = ("series", "bits", *RANDOM, "wire_ohms", "ambient", "noise_bandwidth")


@dataclass(frozen=True, eq=False, kw_only=True)
class Hardware:
    """How to build a model. A scale that is None is chosen so that the parts are ones a person could buy.

    Every imperfection is off by default. A random one is drawn from the seed, uniformly within +- its value.

    Attributes:
        topology: "passive" sums currents on the capacitor itself, as Hopfield and Tank did. "active"
            sums them into an op-amp integrator. "auto" is passive where that needs only positive
            resistors and a sensible gain.
        amplifier: "ideal"; "opamp", where every op-amp is a macromodel; or "bjt", where the tanh is
            also a transistor pair.
        capacitance: C, in farads; one number, or one a neuron.
        time_unit: t0, the seconds in one unit of model time.
        input_volts: k, the volts in one unit of u.
        output_volts: Vo, the volts in one unit of x.
        max_step: ngspice's longest time step, in model time.
        supply_volts: the rails are at plus and minus this.
        opamp_gain, opamp_bandwidth, opamp_slew: DC gain; gain-bandwidth in Hz; slew rate in V/s.
        opamp_idle_amps, opamp_output_amps: one op-amp's quiescent current, and the most that it may drive.
        opamp_file: a vendor's SPICE model to use in place of the macromodel.
        opamp_subckt: which of that file's subcircuits is the op-amp, where it holds several.
        opamp_part: the quad op-amp that a parts list names.
        multiplier_idle_amps: one multiplier's quiescent current.
        current_gain: the transistors' beta.
        series: round resistors to this E-series, such as "E96", and capacitors to E24 at the finest.
        bits: round each weight's magnitude to this many bits of the largest in its block.
        tolerance, capacitor_tolerance: as shares; capacitors follow `tolerance` if theirs is None.
        open_cells, stuck_cells: the chance that a cell is open, or stuck at its block's full conductance.
        offset_volts: of every amplifier's input.
        gain_spread: of every neuron's slope and every inverter's gain.
        multiplier_error: of every multiplier's gain, and of its output as a share of Vo.
        diode_mismatch: of the saturation current of each diode of the extra drift.
        wire_ohms: of a crossbar's wires, from one crossing to the next.
        ambient: the parts' temperature, in degrees Celsius.
        noise_bandwidth: the corner of a low-pass filter after each noise source, in Hz.
    """

    topology: str = "auto"
    amplifier: str = "ideal"
    capacitance: Any = None
    time_unit: float | None = None
    input_volts: float | None = None
    output_volts: float = 1.0
    max_step: float | None = None

    supply_volts: float = 15.0
    opamp_gain: float = 1e6
    opamp_bandwidth: float = 10e6
    opamp_slew: float = 20e6
    opamp_idle_amps: float = 1e-3
    opamp_output_amps: float = 20e-3
    opamp_file: Any = None
    opamp_subckt: str | None = None
    opamp_part: str = DEFAULT_OPAMP
    multiplier_idle_amps: float = 4e-3
    current_gain: float = 200.0

    series: str | None = None
    bits: int | None = None
    tolerance: float = 0.0
    capacitor_tolerance: float | None = None
    open_cells: float = 0.0
    stuck_cells: float = 0.0
    offset_volts: float = 0.0
    gain_spread: float = 0.0
    multiplier_error: float = 0.0
    diode_mismatch: float = 0.0
    wire_ohms: float = 0.0
    ambient: float = ROOM
    noise_bandwidth: float | None = None

    def __post_init__(self) -> None:
        # TOML has no None, so a word switches one of these off again.
        for name in _OPTIONAL:
            if isinstance(value := getattr(self, name), str) and value.lower() == "none":
                set_fields(self, **{name: None})
        if self.opamp_subckt is not None and not (self.opamp_file and isinstance(self.opamp_subckt, str)):
            raise InputError("opamp_subckt names a .subckt in opamp_file; give both, in quotes")
        check_fields(
            self, values.optional_positive, "time_unit", "input_volts", "max_step", "noise_bandwidth"
        )
        check_fields(self, positive, "output_volts", "opamp_bandwidth", "opamp_slew", "opamp_output_amps")
        check_fields(self, partial(number, least=1), "opamp_gain", "current_gain")
        check_fields(self, _size, "opamp_idle_amps", "multiplier_idle_amps", "offset_volts", "wire_ohms")
        check_fields(self, _error_share, "tolerance", "gain_spread", "multiplier_error", "diode_mismatch")
        check_fields(self, share, "open_cells", "stuck_cells")
        if self.capacitor_tolerance is not None:
            check_fields(self, _error_share, "capacitor_tolerance")
        set_fields(
            self,
            topology=choice("topology", self.topology, ("auto", "passive", "active")),
            amplifier=choice("amplifier", self.amplifier, AMPLIFIERS),
            series=None if self.series is None else choice("series", self.series, TOLERANCES),
            bits=None if self.bits is None else whole("bits", self.bits, 1, 32),
            ambient=_within("ambient", self.ambient, -55, 150, "degrees Celsius"),
            supply_volts=_within("supply_volts", self.supply_volts, 3, 100, "volts"),
        )
        if self.opamp_file is not None:
            set_fields(self, opamp_file=VendorOpAmp.of(self.opamp_file, self.opamp_subckt))
        if not (isinstance(part := self.opamp_part, str) and part.strip() and part.isprintable()):
            raise InputError(f"opamp_part is {part!r:.60}; expected a name on one line, in quotes")
        if self.opamp_file and not self.chosen_amplifier.real:
            raise InputError('opamp_file has no use with ideal amplifiers; set amplifier to "opamp" or "bjt"')
        if self.chosen_amplifier.real and self.output_volts >= self.supply_volts:
            raise InputError(
                f"output_volts is {self.output_volts:g}; expected less than supply_volts, {self.supply_volts:g}"
            )

    @cached_property
    def chosen_amplifier(self) -> Amplifier:
        """The kind that `amplifier` names, with its settings."""
        kind = AMPLIFIERS[self.amplifier]
        return kind(**{key.name: getattr(self, key.name) for key in fields(kind)})

    @property
    def imperfections(self) -> tuple[str, ...]:
        """The keys of those that are switched on."""
        return tuple(name for name in IMPERFECTIONS if getattr(self, name) != _DEFAULTS[name])

    @property
    def ideal(self) -> bool:
        """Whether the circuit is the mathematics itself."""
        return not self.chosen_amplifier.real and not self.imperfections

    @property
    def warmth(self) -> float:
        """The absolute temperature over the room's: what a junction's thermal voltage is multiplied by."""
        return (self.ambient + ZERO_CELSIUS) / (ROOM + ZERO_CELSIUS)

    def without(self, *names: str) -> Hardware:
        """This hardware, with the named keys back at their defaults."""
        return replace(self, **{name: _DEFAULTS[name] for name in names})


def _within(name: str, value: object, least: float, most: float, unit: str) -> float:
    if not least <= (checked := number(name, value)) <= most:
        raise InputError(f"{name} is {value}; expected {least:g} to {most:g} {unit}")
    return checked


_size, _error_share = partial(number, least=0), partial(share, most=0.9)
_OPTIONAL = ("series", "bits", "capacitor_tolerance", "noise_bandwidth", "opamp_file", "opamp_subckt")
_DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Hardware)}
