"""A board as a netlist that KiCad's PCB editor imports."""

import uuid

from hoptank.circuit.board.layout import Board, Component
from hoptank.circuit.netlist.writer import title


def write_kicad(board: Board) -> str:
    """The netlist, in KiCad's format "E". The same board always gives the same bytes."""
    lines = ['(export (version "E")', f'  (design (source "{title(board.circuit)}") (tool "hoptank"))']
    lines += ["  (components", *map(_component, board.components), "  )", "  (nets"]
    for code, (net, pins) in enumerate(board.nets.items(), start=1):
        nodes = "".join(f'\n      (node (ref "{reference}") (pin "{pin}"))' for reference, pin in pins)
        lines.append(f'    (net (code "{code}") (name "{board.net_name(net)}"){nodes})')
    return "\n".join([*lines, "  ))\n"])


def _component(part: Component) -> str:
    library, symbol = part.kind.symbol.split(":")
    # The value is the only text that a user can choose.
    value = part.value.replace("\\", "\\\\").replace('"', '\\"')
    # KiCad matches footprints by this stamp when a netlist is imported again, so it follows a part's function.
    stamp = uuid.uuid5(uuid.NAMESPACE_OID, part.functions[0])
    return (
        f'    (comp (ref "{part.reference}") (value "{value}") (footprint "{part.kind.footprint}")\n'
        f'      (fields (field (name "Function") "{" ".join(part.functions)}"))\n'
        f'      (libsource (lib "{library}") (part "{symbol}") (description "{part.kind.description}"))\n'
        f'      (sheetpath (names "/") (tstamps "/")) (tstamps "{stamp}"))'
    )
