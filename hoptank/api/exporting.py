"""`export`: a design as a board, and the files that it is built from."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hoptank.api.simulation import Settings
from hoptank.circuit.board.kicad import write_kicad
from hoptank.circuit.board.layout import Board, lay_out
from hoptank.circuit.board.rules import check_rules, summary
from hoptank.circuit.errors import InputError
from hoptank.designs.effects import prepared
from hoptank.output import csv_text, refuse_duplicates, replacing
lazy from hoptank.circuit.board.schematic import write_schematic

Target = str | os.PathLike[str] | None
_MOST_NAMED = 4


def export(
    source: Any,
    *,
    bom: Target = None,
    kicad: Target = None,
    schematic: Target = None,
    format: str | None = None,
    settings: Settings = None,
) -> Board:
    """Turn a design into real parts, check the rules, and write each file that is named.

    An element that no parts stand for, or a broken rule, raises `InputError`, and nothing is written.

    Args:
        bom: the grouped parts list, as CSV.
        kicad: a netlist for KiCad's PCB editor.
        schematic: one neuron and the crossbar, as SVG.
    """
    writers: list[tuple[Target, Callable[[Board], str]]] = [
        (bom, lambda board: csv_text(board.parts_list())),
        (kicad, write_kicad),
        (schematic, _schematic),
    ]
    wanted = [(Path(path), write) for path, write in writers if path is not None]
    refuse_duplicates(*(path for path, _ in wanted))
    design = prepared("export", source, format, settings)
    board = lay_out(design.model, design.circuit)
    if board.refused:
        names, unnamed = list(board.refused)[:_MOST_NAMED], len(board.refused) - _MOST_NAMED
        others = f" and {unnamed:,} more" if unnamed > 0 else ""
        reasons = "; ".join(dict.fromkeys(board.refused.values()))
        raise InputError(f"no real parts stand for {', '.join(names)}{others}: {reasons}")
    if findings := check_rules(board):
        raise InputError(f"the board breaks these rules, so nothing was written:\n{summary(findings)}")
    with ExitStack() as files:
        for path, write in wanted:
            files.enter_context(replacing(path)).write(write(board))
    return board


def _schematic(board: Board) -> str:
    """Only a schematic that is asked for waits for schemdraw and matplotlib to load."""
    return write_schematic(board)
