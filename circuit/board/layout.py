"""A board: every part, rounded to a value that is sold, in its package."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

from hoptank.circuit.board import catalogue
from hoptank.circuit.board.catalogue import GROUND, LOGIC, NEGATIVE, POSITIVE, RESET, Kind, kind_of
from hoptank.circuit.board.lowering import Lowering, fitted_leaks
from hoptank.circuit.errors import InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.network.builder import build
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.hardware import RANDOM, Hardware
from hoptank.circuit.network.series import TOLERANCES, for_capacitors, nearest
from hoptank.circuit.printing import engineering
from hoptank.circuit.spice.elements import Element

MAX_PARTS = 2_000_000
_PARTS_A_NEURON = 100
_OTHER_SERIES = "e96"
# The parts whose values are the network's equation.
_NETWORK = ("capacitor", "leak", "bias", "coupling", "feedback")
_BYPASS_FARADS = 1e-7
_HEADER_PINS = 40


@dataclass(frozen=True, eq=False)
class Component:
    """One package: the net on each pin, and the names of the elements that its sections are."""

    reference: str
    kind: Kind
    value: str
    note: str
    pins: dict[int, str]
    functions: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Board:
    """What to build.

    Attributes:
        circuit: the `bjt` circuit that it realises, at nominal values.
        elements: each resistor, op-amp and so on, before packing.
        controls, refused, peaks: as in `Lowering`.
    """

    circuit: Circuit
    elements: tuple[Element, ...]
    controls: dict[str, str]
    refused: dict[str, str]
    peaks: dict[str, float]

    @property
    def choices(self) -> dict[str, Any]:
        """The keys of `Hardware` that make a design's circuit this board."""
        return {"amplifier": "bjt", "topology": self.circuit.topology, "series": self.circuit.hardware.series}

    @cached_property
    def components(self) -> tuple[Component, ...]:
        return tuple(_Packer(self).components())

    @cached_property
    def nets(self) -> dict[str, list[tuple[str, int]]]:
        """The reference and pin of everything on each net."""
        nets = defaultdict(list)
        for component in self.components:
            for pin, net in component.pins.items():
                nets[net].append((component.reference, pin))
        return dict(nets)

    @cached_property
    def references(self) -> dict[str, str]:
        """Each element's reference, with its section's letter in a package of several."""
        return {
            name: part.reference + (chr(ord("A") + k) if part.kind.sections[1:] else "")
            for part in self.components
            for k, name in enumerate(part.functions)
        }

    def net_name(self, net: str) -> str:
        """What a layout calls a net."""
        volts = self.circuit.hardware.supply_volts
        return {GROUND: "GND", POSITIVE: f"+{volts:g}V", NEGATIVE: f"-{volts:g}V", LOGIC: "VLOGIC"}.get(
            net, net
        )

    def parts_list(self) -> list[dict[str, Any]]:
        """A row for each thing to order."""
        groups: defaultdict[tuple[str, str, str, str], list[Component]] = defaultdict(list)
        for part in self.components:
            groups[part.kind.description, part.value, part.note, part.kind.footprint].append(part)
        return [
            {
                "quantity": len(parts),
                "value": value,
                "description": description,
                "note": note,
                "footprint": footprint,
                "references": " ".join(part.reference for part in parts),
            }
            for (description, value, note, footprint), parts in sorted(groups.items(), key=lambda g: g[0][0])
        ]

    @property
    def counts(self) -> dict[str, int]:
        """How many packages there are of each description."""
        return dict(Counter(part.kind.description for part in self.components).most_common())

    def __repr__(self) -> str:
        circuit = self.circuit
        return f"<{circuit.topology} board: {circuit.size} neurons, {len(self.components):,} parts>"


def lay_out(model: Model, hardware: Hardware) -> Board:
    """The board for a model. Its tanh is always the transistor pair, and its series is E96 unless one is set."""
    if _PARTS_A_NEURON * model.size + model.force.mix.weights.nnz > MAX_PARTS:
        raise InputError(f"a board for this network is past the limit of about {MAX_PARTS:,} parts")
    # A reset can't draw lots. On a board, offsets and noise do what the jitter does.
    steady = replace(model, anneal=replace(model.anneal, jitter=0.0))
    nominal = replace(
        hardware.without(*RANDOM, "wire_ohms", "ambient"), amplifier="bjt", series=hardware.series or "e96"
    )
    circuit = build(steady, nominal)
    if hardware.topology == "auto" and (circuit.noise or (fitted_leaks(circuit) < 0).any()):
        circuit = build(steady, replace(nominal, topology="active"))
    lowering = Lowering(circuit)
    elements = _sold([*lowering.parts()], hardware, str(nominal.series))
    return Board(
        circuit=circuit,
        elements=elements,
        controls=lowering.controls,
        refused=lowering.refused,
        peaks=lowering.peaks,
    )


def _sold(elements: list[Element], hardware: Hardware, series: str) -> tuple[Element, ...]:
    """Values in a series, with tolerances: the design's for the network's own parts, and 1% in the others."""
    resistors = hardware.tolerance or TOLERANCES[series]
    capacitors = hardware.capacitor_tolerance or hardware.tolerance or TOLERANCES[str(for_capacitors(series))]
    grades = {
        ("R", True): (series, f"{100 * resistors:g}%"),
        ("R", False): (_OTHER_SERIES, f"{100 * TOLERANCES[_OTHER_SERIES]:g}%"),
        ("C", True): (for_capacitors(series), f"{100 * capacitors:g}%, C0G or film"),
        ("C", False): ("e6", ""),
    }
    places = defaultdict(list)
    for k, part in enumerate(elements):
        if not isinstance(part.value, str) and kind_of(part) is not catalogue.RHEOSTAT:
            places[grades[part.kind, part.role in _NETWORK]].append(k)
    for (steps, note), chosen in places.items():
        for k, value in zip(
            chosen, nearest([elements[k].value for k in chosen], steps).tolist(), strict=True
        ):
            elements[k] = elements[k]._replace(value=value, note=note)
    return tuple(elements)


class _Packer:
    """Fills packages in the order of the elements, which keeps a neuron's sections together and pairs matched."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))

    def components(self) -> Iterator[Component]:
        waiting: defaultdict[Kind, list[Element]] = defaultdict(list)
        for element in self.board.elements:
            waiting[kind := kind_of(element)].append(element)
            if len(waiting[kind]) == len(kind.sections):
                yield from self._package(kind, waiting.pop(kind))
        for kind, elements in waiting.items():
            yield from self._package(kind, elements)
        outputs = [f"x{i}" for i in range(self.board.circuit.size)]
        for nets in ([POSITIVE, NEGATIVE, LOGIC], [RESET, *self.board.controls], outputs):
            for first in range(0, len(nets), _HEADER_PINS - 1):
                row = (GROUND, *nets[first : first + _HEADER_PINS - 1])
                note = " ".join(map(self.board.net_name, row))
                yield from self._package(
                    catalogue.header(len(row)), [Element(f"J{row[1]}", row, "", note=note)]
                )

    def _package(self, kind: Kind, elements: list[Element]) -> Iterator[Component]:
        first, reference = elements[0], f"{kind.prefix}{next(self.numbers[kind.prefix])}"
        pins = dict(kind.supplies)
        for k, section in enumerate(kind.sections):
            # A spare op-amp follows ground, so that it can't oscillate.
            spare = (GROUND, *[f"{reference}_spare{k}" if kind is catalogue.OPAMP else GROUND] * 2)
            pins.update(zip(section, elements[k].nodes if k < len(elements) else spare, strict=True))
        part = self.board.circuit.hardware.opamp_part if kind is catalogue.OPAMP else kind.part
        names = tuple(element.name for element in elements)
        yield Component(reference, kind, part or engineering(float(first.value)), first.note, pins, names)
        for supply in (net for net in kind.supplies.values() if net != GROUND):
            bypass = Element(f"Cbypass_{reference}_{supply}", (supply, GROUND), _BYPASS_FARADS, note="bypass")
            yield from self._package(catalogue.CERAMIC, [bypass])
