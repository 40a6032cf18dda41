"""One neuron and the crossbar, drawn from a board's own elements. Nets with the same label are joined."""

import re
from typing import Any

import schemdraw
from schemdraw import dsp
from schemdraw import elements as symbols

from hoptank.circuit.amplifiers import pair
from hoptank.circuit.board import catalogue
from hoptank.circuit.board.catalogue import GROUND, kind_of
from hoptank.circuit.board.layout import Board
from hoptank.circuit.printing import engineering
from hoptank.circuit.spice.elements import Element

Point = tuple[float, float]
#: The crossbar is drawn up to this many rows and columns.
MOST_ROWS, MOST_COLUMNS = 8, 12
_PER_LINE, _CELL_WIDTH, _CELL_HEIGHT = 4, 9.5, 3.2
_NET_COLOUR = "#1a56a8"
_TWO_ENDED: dict[Any, Any] = {
    "R": symbols.Resistor,
    "C": symbols.Capacitor,
    pair.CLAMP: symbols.Diode,
    pair.SCHOTTKY: symbols.Schottky,
    catalogue.ZENER: symbols.Zener,
    catalogue.SWITCH: symbols.Switch,
}
# Each cell that a neuron may have, and the roles of its parts.
_CELLS = {
    "Bias": ("bias",),
    "Gain stage, tail and inverter": ("amplifier", "tail", "inverter"),
    "Reset": ("reset",),
    "Noise source": ("noise source",),
    "u in both polarities": ("swing",),
    "Noise gain, cosh(u/w)": ("noise gain",),
    "Extra drift, sinh(2u/w)": ("drift",),
}


def write_schematic(board: Board) -> str:
    """Every part of neuron 0, and the crossbar's first rows and columns, as SVG."""
    sheet = _Sheet(board)
    sheet.title(
        f"Neuron 0 of {board.circuit.size}: {board.circuit.topology} summing node and output stage", 10.5
    )
    (sheet.integrator if board.circuit.topology == "active" else sheet.passive_node)()
    if not board.circuit.neuron.linear:
        sheet.pair()
    sheet.crossbar(sheet.other_cells(-6.0))
    return sheet.drawing.get_imagedata("svg").decode()


class _Sheet:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.drawing: Any = schemdraw.Drawing(canvas="svg", show=False, fontsize=10, bgcolor="white")
        #: Neuron 0's elements that are not drawn yet.
        self.left = {e.name: e for e in board.elements if e.neuron == 0 and e.role != "coupling"}

    def integrator(self) -> None:
        amplifier = self.opamp(self.left.pop("Xcore_int0"), (7, -1))
        self.net(GROUND, amplifier.in2, "left")
        top = amplifier.in1[1]
        self.wire((1, top), amplifier.in1)
        self.net("sum0", (1, top), "left")
        for k, part in enumerate(self.across("sum0")):
            self.part(part, {"sum0": (3, 1.5 + 1.8 * k), "u0": (8, 1.5 + 1.8 * k)})
            self.wire((3, top), (3, 1.5 + 1.8 * k))
            self.wire((8, -1), (8, 1.5 + 1.8 * k))
        self.wire((7, -1), (9, -1))
        self.dots((3, top), (8, -1))
        self.net("u0", (9, -1), "right")

    def passive_node(self) -> None:
        self.net("u0", (1, 5), "left")
        for k, part in enumerate(self.across(GROUND)):
            self.part(part, {"u0": (3 + 2.6 * k, 5), GROUND: (3 + 2.6 * k, 1)})
            self.wire((1, 5), (3 + 2.6 * k, 5))
            self.dots((3 + 2.6 * k, 5))
            self.net(GROUND, (3 + 2.6 * k, 1), "bottom")

    def across(self, foot: str) -> list[Element]:
        """Takes the parts that lie in parallel with the capacitor."""
        names = [name for name, e in self.left.items() if {*e.nodes[:2]} == {"u0", foot} and _symbol(e)]
        return [self.left.pop(name) for name in names]

    def pair(self) -> None:
        def take(name: str, start: Point, end: Point) -> None:
            part = self.left.pop(f"{name}_amp0")
            self.part(part, dict(zip(part.nodes, (start, end), strict=True)))

        left = self.transistor(self.left.pop("Qleft_amp0"), (22, 0))
        right = self.transistor(self.left.pop("Qright_amp0"), (27.5, 0), mirrored=True)
        (x1, top), x2, low = left.collector, right.collector[0], left.emitter[1]
        self.net("amp0_drive", (14, 0), "left")
        take("Rbase", (14, 0), (17, 0))
        take("Dhigh", (17.6, 0), (17.6, -3))
        take("Dlow", (20.4, -3), (20.4, 0))
        take("Rbalance", (30.5, 0), (30.5, -3))
        take("Rleft", (x1, 9), (x1, 6))
        take("Rright", (x2, 9), (x2, 6))
        amplifier = self.opamp(self.left.pop("Xdifference_amp0"), (36, 4))
        minus, plus, middle = amplifier.in1[1], amplifier.in2[1], (x1 + x2) / 2
        take("Rback", (37, 6.5), (32.5, 6.5))
        take("Rfoot", (33, plus), (33, 0))
        self.wire((17, 0), (22, 0))
        self.wire((27.5, 0), (30.5, 0))
        self.wire((x1, low), (x1, -1.5), (x2, -1.5), (x2, low))
        self.wire((middle, -1.5), (middle, -2.2))
        self.wire((x1, top), (x1, 6))
        self.wire((x2, top), (x2, 6))
        self.wire((x1, 9), (x2, 9))
        self.wire((x1, minus), amplifier.in1)
        self.wire((x2, plus), amplifier.in2)
        self.wire((32.5, minus), (32.5, 6.5))
        self.wire((37, 6.5), (37, 4))
        self.wire((36, 4), (38, 4))
        self.dots((17.6, 0), (20.4, 0), (x1, minus), (x2, plus), (32.5, minus), (33, plus), (37, 4))
        for point in ((17.6, -3), (20.4, -3), (30.5, -3), (33, 0)):
            self.net(GROUND, point, "bottom")
        self.net("amp0_base", (19, 0), "top")
        self.net("amp0_tail", (middle, -2.2), "bottom")
        self.net(catalogue.POSITIVE, (middle, 9), "top")
        self.net("x0", (38, 4), "right")

    def other_cells(self, y: float) -> float:
        """Draws the neuron's other parts, each between labelled nets. Returns the height that is free."""
        for heading, roles in _CELLS.items():
            if parts := [part for part in self.left.values() if part.role in roles]:
                self.title(heading, y)
                for k, part in enumerate(parts):
                    line, place = divmod(k, _PER_LINE)
                    self.labelled(part, 3 + _CELL_WIDTH * place, y - 2.2 - _CELL_HEIGHT * line)
                y -= 1.5 + _CELL_HEIGHT * -(-len(parts) // _PER_LINE)
        return y

    def labelled(self, part: Element, x: float, y: float) -> None:
        ends: list[Any] = [(x, y), (x + 3, y)]
        sides = ["left", "left", "right"]
        if _symbol(part):
            self.part(part, dict(zip(part.nodes, ends, strict=False)))
            sides = ["left", "right"]
        elif part.kind == "Q":
            drawn = self.transistor(part, (x + 1, y))
            ends, sides = [drawn.collector, drawn.base, drawn.emitter], ["right", "left", "right"]
        elif part.value == catalogue.MULTIPLIER:
            self.add(dsp.Mixer().right().anchor("center").at((x + 1.5, y)).label(self.name(part), loc="top"))
            ends, sides = [(x, y), (x + 1.5, y - 1), (x + 3, y)], ["left", "left", "right"]
            for end, rim in zip(ends, ((x + 1, y), (x + 1.5, y - 0.5), (x + 2, y)), strict=True):
                self.wire(end, rim)
        else:
            drawn = self.opamp(part, (x + 3, y))
            ends = [drawn.in2, drawn.in1, drawn.out]
        for net, end, side in zip(part.nodes, ends, sides, strict=False):
            self.net(net, end, side)

    def crossbar(self, y: float) -> None:
        cells = [e for e in self.board.elements if e.role == "coupling" and e.neuron is not None]
        rows = sorted({e.nodes[1] for e in cells}, key=_in_order)[:MOST_ROWS]
        columns = sorted({e.nodes[0] for e in cells if e.nodes[1] in rows}, key=_in_order)[:MOST_COLUMNS]
        shown = [e for e in cells if e.nodes[1] in rows and e.nodes[0] in columns]
        self.title(
            f"Crossbar: {len(shown):,} of {len(cells):,} resistors. A net that ends in _n is an inverse", y
        )
        for k, net in enumerate(columns):
            self.wire((1 + 3.1 * k, y - 1.8), (1 + 3.1 * k, y - 1.8 - 2.6 * len(rows)))
            self.net(net, (1 + 3.1 * k, y - 1.8), "top")
        for k, net in enumerate(rows):
            self.wire((0, y - 4 - 2.6 * k), (1 + 3.1 * len(columns), y - 4 - 2.6 * k))
            self.net(net, (1 + 3.1 * len(columns), y - 4 - 2.6 * k), "right")
        for cell in shown:
            x, row = 1 + 3.1 * columns.index(cell.nodes[0]), y - 4 - 2.6 * rows.index(cell.nodes[1])
            self.part(cell, dict(zip(cell.nodes, ((x, row + 0.9), (x + 2.4, row + 0.9)), strict=True)))
            self.wire((x + 2.4, row + 0.9), (x + 2.4, row))
            self.dots((x, row + 0.9), (x + 2.4, row))

    def part(self, part: Element, ends: dict[str, Point]) -> None:
        start, end = (ends[net] for net in part.nodes[:2])
        self.add(_symbol(part)().endpoints(start, end))
        middle = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
        if start[0] == end[0]:
            self.text(self.name(part).replace(" ", "\n", 1), (middle[0] + 0.45, middle[1]), "left")
        else:
            self.text(self.name(part), (middle[0], middle[1] + 0.65), "center")

    def opamp(self, part: Element, out: Point) -> Any:
        self.text(self.name(part), (out[0] - 0.9, out[1] + 0.9), "left")
        return self.add(symbols.Opamp().right().anchor("out").at(out))

    def transistor(self, part: Element, base: Point, mirrored: bool = False) -> Any:
        self.text(self.name(part), (base[0] + (-1.4 if mirrored else 1.4), base[1]), "center")
        symbol = symbols.BjtNpn()
        return self.add((symbol.left().flip() if mirrored else symbol.right()).anchor("base").at(base))

    def name(self, part: Element) -> str:
        detail = kind_of(part).part if isinstance(part.value, str) else engineering(part.value)
        detail = {catalogue.SWITCH: "on at reset", pair.NPN: ""}.get(str(part.value), detail)
        return f"{self.board.references[part.name]} {detail}".strip()

    def net(self, net: str, at: Point, side: str) -> None:
        if net == GROUND:
            foot = (at[0] - 0.6 * (side == "left"), at[1])
            self.wire(*dict.fromkeys((tuple(at), foot)))
            self.add(symbols.Ground().right().at(foot))
            return
        dx, dy, align = {"left": (-0.2, 0, "right"), "right": (0.2, 0, "left")}.get(
            side, (0, 0.4 if side == "top" else -0.4, "center")
        )
        self.add(symbols.Dot(open=True).at(at))
        self.text(self.board.net_name(net), (at[0] + dx, at[1] + dy), align, color=_NET_COLOUR)

    def title(self, words: str, y: float) -> None:
        self.text(words, (-1, y), "left", fontsize=15)

    def text(self, words: str, at: Point, align: str, **style: Any) -> None:
        self.add(
            symbols.Label()
            .right()
            .at(at)
            .label(words, loc="center", halign=align, ofst=0, font="sans-serif", **style)
        )

    def wire(self, *points: Any) -> None:
        for k in range(len(points) - 1):
            self.add(symbols.Line().endpoints(points[k], points[k + 1]))

    def dots(self, *points: Point) -> None:
        for point in points:
            self.add(symbols.Dot().at(point))

    def add(self, symbol: Any) -> Any:
        return self.drawing.add(symbol)


def _symbol(part: Element) -> Any:
    """The symbol of a part that has two ends, or None."""
    return _TWO_ENDED.get(part.value if isinstance(part.value, str) else part.kind)


def _in_order(net: str) -> tuple[Any, ...]:
    stem, number, rest = re.split(r"(\d+|$)", net, maxsplit=1)
    return stem != "x", stem, int(number or 0), rest
