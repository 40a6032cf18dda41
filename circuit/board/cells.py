"""Real parts for what a deck does with behavioural sources. Nodes are local, until `placed` names them."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from hoptank.circuit.amplifiers import opamp, pair
from hoptank.circuit.amplifiers.opamp import CORE, STAGE_OHMS
from hoptank.circuit.board.catalogue import (
    FULL_SCALE,
    GROUND,
    MULTIPLIER,
    NEGATIVE,
    POSITIVE,
    RESET,
    SWITCH,
    ZENER,
)
from hoptank.circuit.spice.elements import Element, Role
from hoptank.circuit.values import Array

#: What a noise source is trimmed to, in volts RMS: four deviations fill a multiplier's input.
NOISE_VOLTS = FULL_SCALE / 4
#: The most that its trimmed stage amplifies by.
NOISE_GAIN = 200.0
#: What `cosh` puts out at u = 0.
COSH_VOLTS = 1.0
_GLOBAL = (GROUND, POSITIVE, NEGATIVE, RESET)
# Above this, a current comes through a divider, and then through half of it.
_LARGEST_FEED_OHMS = 2e7
_TAP_OHMS = 1e6
_COSH_AMPS = 20e-6
_SINH_MOST_AMPS = FULL_SCALE / STAGE_OHMS
_SMALL_OHMS = 1e3


def placed(
    label: str, elements: Iterable[Element], ports: Mapping[str, str], role: Role | None = None
) -> Iterator[Element]:
    """One copy of a cell: `label` marks its names and its inner nodes, and `ports` joins the rest."""
    for element in elements:
        nodes = (node if node in _GLOBAL else ports.get(node, f"{label}_{node}") for node in element.nodes)
        yield element._replace(name=f"{element.name}_{label}", nodes=tuple(nodes), role=element.role or role)


def rail(volts: float) -> str:
    """The rail of that sign."""
    return POSITIVE if volts > 0 else NEGATIVE


def feed(name: str, source: str, node: str, ohms: float) -> list[Element]:
    """What passes the current of `ohms` into a node at 0 V: that resistor, or a tee of smaller ones."""
    if ohms <= _LARGEST_FEED_OHMS:
        return [Element(f"R{name}", (source, node), ohms)]
    tap, last = f"{name}_tap", _LARGEST_FEED_OHMS / 2
    return [
        Element(f"R{name}_top", (source, tap), _TAP_OHMS),
        Element(f"R{name}_foot", (tap, GROUND), _TAP_OHMS * last / (ohms - _TAP_OHMS - last)),
        Element(f"R{name}", (tap, node), last),
    ]


def feed_load(ohms: Array) -> Array:
    """The conductance that such a feed hangs on its node."""
    return np.where(ohms <= _LARGEST_FEED_OHMS, 1 / ohms, (1 - _TAP_OHMS / ohms) / (_LARGEST_FEED_OHMS / 2))


def level(volts: float, supply: float) -> list[Element]:
    """A steady voltage on `out`."""
    return [*opamp.divider("level", rail(volts), abs(volts) / supply), *opamp.scaler("level", "out", 1.0)]


def reset(volts: float, supply: float, *, active: bool) -> list[Element]:
    """A switch that holds `u` at `volts` while the reset pin is high. The capacitor's other end is `foot`."""
    if not volts:
        return [Element("Xswitch", ("u", "foot", RESET), SWITCH)]
    if not active:
        return [*level(volts, supply), Element("Xswitch", ("u", "out", RESET), SWITCH)]
    # The integrator moves until this amplifier's output is as much at 0 V as its own summing node is.
    return [
        Element("Xcompare", ("u", "level", "out"), CORE),
        Element("Rback", ("out", "level"), _SMALL_OHMS),
        Element("Rlevel", (rail(volts), "level"), _SMALL_OHMS * (supply / abs(volts) - 1)),
        Element("Xswitch", ("out", "foot", RESET), SWITCH),
    ]


def rectifier() -> list[Element]:
    """min(`in`, 0) on `out`."""
    return [
        Element("Xrectify", ("in", "held", "drive"), CORE),
        Element("Drectify", ("held", "drive"), pair.CLAMP),
        Element("Rhold", ("held", GROUND), STAGE_OHMS),
        *opamp.scaler("held", "out", 1.0),
    ]


def noise_source(lag: float) -> list[Element]:
    """A Zener diode's avalanche noise on `out`: amplified twice, and filtered by one pole of `lag` seconds."""
    note = f"trim the noise to {NOISE_VOLTS:g} V RMS"
    trimmer = Element("Rtrim", ("out_back", "out", "out"), NOISE_GAIN * _SMALL_OHMS, note=note)
    return [
        Element("Rzener", (POSITIVE, "zener"), 2 * STAGE_OHMS),
        Element("Dzener", (GROUND, "zener"), ZENER),
        *_blocked("first", "zener", Element("Rfirst_back", ("first_back", "first"), 49.9 * _SMALL_OHMS)),
        Element("Rfilter", ("first", "filter"), lag / 1e-9),
        Element("Cfilter", ("filter", GROUND), 1e-9),
        *_blocked("out", "filter", trimmer),
    ]


def both_ways() -> list[Element]:
    """A pair's clamped input `base`, which is 2 Vt u / w, as `plus` and `minus`."""
    return [*opamp.scaler("base", "plus", 1.0), *opamp.inverter("plus", "minus")]


def noise_gain(control_volts: float, ohms: float) -> list[Element]:
    """`noise` times cosh(u / w), in proportion to `control`, through `ohms` into `sum`."""
    halves = [
        Element(f"R{way}_{end}", (node, f"half_{way}"), _SMALL_OHMS)
        for way in ("plus", "minus")
        for end, node in (("top", way), ("foot", GROUND))
    ]
    return [
        *halves,
        *_exponentials(control_volts / _COSH_AMPS, 3e-4, ("half_plus", "half_minus"), ("both", "both")),
        *_current_to_volts("both", "cosh", COSH_VOLTS / _COSH_AMPS),
        Element("Xmultiply", ("cosh", "noise", "out"), MULTIPLIER),
        Element("Rout", ("out", "sum"), ohms),
    ]


def scheduled_drift(amps: float, most_amps: float) -> list[Element]:
    """`amps` sinh(2u / w), in proportion to `control`, into `sum`. It clips above `most_amps`."""
    reference = amps / most_amps * _SINH_MOST_AMPS
    return [
        *_exponentials(FULL_SCALE / reference, _SINH_MOST_AMPS, ("plus", "minus"), ("rising", "falling")),
        *_current_to_volts("falling", "mirror", STAGE_OHMS),
        Element("Rmirror", ("mirror", "rising"), STAGE_OHMS),
        *_current_to_volts("rising", "out", STAGE_OHMS),
        Element("Rout", ("out", "sum"), FULL_SCALE / most_amps),
    ]


def _exponentials(
    ohms: float, most_amps: float, bases: tuple[str, str], collectors: tuple[str, str]
) -> list[Element]:
    """Each collector draws half of the current that `control` drives through `ohms`, times exp(base / Vt)."""
    transistors = [
        transistor
        for k, (base, collector) in enumerate(zip(bases, collectors, strict=True))
        for transistor in (
            Element(f"Qreference{k}", ("reference", GROUND, "emitters"), pair.NPN),
            Element(f"Qexponential{k}", (collector, base, "emitters"), pair.NPN),
        )
    ]
    return [
        *feed("control", "control", "reference", ohms),
        Element("Xservo", (GROUND, "reference", "servo"), CORE),
        Element("Cservo", ("servo", "reference"), 1e-10),
        Element("Rservo", ("servo", "emitters"), FULL_SCALE / most_amps),
        *transistors,
    ]


def _current_to_volts(node: str, out: str, ohms: float) -> list[Element]:
    return [Element(f"X{node}", (GROUND, node, out), CORE), Element(f"R{node}", (out, node), ohms)]


def _blocked(out: str, source: str, feedback: Element) -> list[Element]:
    """A gain stage that passes no DC."""
    return [
        Element(f"C{out}", (source, f"{out}_in"), 1e-6),
        Element(f"R{out}_in", (f"{out}_in", GROUND), 1e6),
        Element(f"X{out}", (f"{out}_in", f"{out}_back", out), CORE),
        Element(f"R{out}_foot", (f"{out}_back", GROUND), _SMALL_OHMS),
        feedback,
    ]
