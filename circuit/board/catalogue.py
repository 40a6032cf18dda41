"""The kinds of part that a board is made of, with their KiCad symbols, footprints and pins."""

from dataclasses import dataclass, field

from hoptank.circuit.amplifiers import pair
from hoptank.circuit.amplifiers.opamp import CORE
from hoptank.circuit.spice.elements import Element

GROUND, POSITIVE, NEGATIVE, LOGIC, RESET = "0", "vpos", "vneg", "vlogic", "reset"
#: Kinds that a deck has no model for. An element has one as its value.
MULTIPLIER, SWITCH, ZENER = "multiplier", "switch", "zener"
#: A multiplier puts out X Y / FULL_SCALE, and control voltages peak here.
FULL_SCALE = 10.0
_LARGEST_CERAMIC = 1e-7


@dataclass(frozen=True, eq=False)
class Kind:
    """One type of package.

    Attributes:
        sections: the pins of each section, in the order of an element's nodes.
        supplies: the net on each of the other pins.
        part: the type to order, where the value doesn't say it all.
    """

    prefix: str
    description: str
    symbol: str
    footprint: str
    sections: tuple[tuple[int, ...], ...] = ((1, 2),)
    supplies: dict[int, str] = field(default_factory=dict)
    part: str = ""


def _diode(description: str, symbol: str, part: str) -> Kind:
    return Kind("D", description, f"Device:{symbol}", "Diode_SMD:D_SOD-123", ((2, 1),), part=part)


RESISTOR = Kind("R", "resistor", "Device:R", "Resistor_SMD:R_0805_2012Metric")
CERAMIC = Kind("C", "ceramic capacitor", "Device:C", "Capacitor_SMD:C_1206_3216Metric")
FILM = Kind(
    "C", "film capacitor", "Device:C", "Capacitor_THT:C_Rect_L7.2mm_W5.5mm_P5.00mm_FKS2_FKP2_MKS2_MKP2"
)
RHEOSTAT = Kind(
    "RV",
    "trimmer",
    "Device:R_Potentiometer_Trim",
    "Potentiometer_THT:Potentiometer_Bourns_3296W_Vertical",
    ((1, 2, 3),),
)
# Nodes: plus, minus, out.
OPAMP = Kind(
    "U",
    "quad op-amp",
    "Device:Opamp_Quad",
    "Package_SO:SOIC-14_3.9x8.7mm_P1.27mm",
    ((3, 2, 1), (5, 6, 7), (10, 9, 8), (12, 13, 14)),
    {4: POSITIVE, 11: NEGATIVE},
)
# Nodes: X, Y, out. The pins X2, Y2 and Z are grounded.
PRODUCT = Kind(
    "U",
    "analog multiplier",
    "Analog:AD633",
    "Package_DIP:DIP-8_W7.62mm",
    ((1, 3, 7),),
    {2: GROUND, 4: GROUND, 6: GROUND, 5: NEGATIVE, 8: POSITIVE},
    "AD633JN",
)
# Nodes: the two ends, and the control that closes it when high.
SWITCHES = Kind(
    "U",
    "quad analog switch",
    "Analog_Switch:DG412xY",
    "Package_SO:SOIC-16_3.9x9.9mm_P1.27mm",
    ((2, 3, 1), (15, 14, 16), (10, 11, 9), (7, 6, 8)),
    {4: NEGATIVE, 5: GROUND, 12: LOGIC, 13: POSITIVE},
    "DG412DY",
)
# Nodes: collector, base, emitter.
MATCHED = Kind(
    "Q",
    "matched NPN pair",
    "Transistor_BJT:BC846BS",
    "Package_TO_SOT_SMD:SOT-363_SC-70-6",
    ((6, 2, 1), (3, 5, 4)),
    part="BCM846BS",
)
SINGLE = Kind(
    "Q",
    "NPN transistor",
    "Transistor_BJT:MMBT3904",
    "Package_TO_SOT_SMD:SOT-23",
    ((3, 1, 2),),
    part="MMBT3904",
)
_BY_MODEL = {
    CORE: OPAMP,
    MULTIPLIER: PRODUCT,
    SWITCH: SWITCHES,
    pair.NPN: MATCHED,
    pair.CLAMP: _diode("silicon diode", "D", "1N4148W"),
    pair.SCHOTTKY: _diode("Schottky diode", "D_Schottky", "Schottky"),
    ZENER: _diode("12 V Zener diode", "D_Zener", "BZT52C12"),
}


def kind_of(element: Element) -> Kind:
    """The package that an element of a board goes in."""
    if element.role == "tail":
        return SINGLE
    if isinstance(element.value, str):
        return _BY_MODEL[element.value]
    if element.kind == "C":
        return CERAMIC if element.value <= _LARGEST_CERAMIC * 1.001 else FILM
    return RHEOSTAT if len(element.nodes) == 3 else RESISTOR


def header(pins: int) -> Kind:
    """A row of pins."""
    return Kind(
        "J",
        "pin header",
        f"Connector_Generic:Conn_01x{pins:02}",
        f"Connector_PinHeader_2.54mm:PinHeader_1x{pins:02}_P2.54mm_Vertical",
        (tuple(range(1, pins + 1)),),
        part=f"Conn_01x{pins:02}",
    )
