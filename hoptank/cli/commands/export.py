"""`hoptank export`."""

from argparse import ArgumentParser, Namespace

from hoptank.api.exporting import export
from hoptank.circuit.printing import aligned, engineering
from hoptank.cli.options import add_file
from hoptank.cli.outcome import Outcome
from hoptank.designs.design import Design
from hoptank.sim.progress import Progress

_FILES = {
    "bom": "write the grouped parts list, as CSV",
    "kicad": "write a netlist for KiCad's PCB editor",
    "schematic": "draw one neuron and the crossbar, as SVG",
}


def configure(parser: ArgumentParser) -> None:
    for name, summary in _FILES.items():
        add_file(parser, f"--{name}", help=summary)


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    files = {name: path for name in _FILES if (path := getattr(args, name))}
    board = export(design, **files)
    circuit = board.circuit
    seconds = circuit.duration * circuit.scales.time_unit
    settings = {f"circuit.{key}": value for key, value in board.choices.items()}
    counts = [(f"{count:,}", description) for description, count in board.counts.items()]
    written = ", ".join(map(str, files.values()))
    lines = [
        f"The {circuit.topology} board passes the rule check: {circuit.size:,} neuron{'s' * (circuit.size > 1)} in"
        f" {len(board.components):,} parts. A run lasts {engineering(seconds, 's')} from the fall of reset.",
        *aligned(counts, widths=[7], sides=["right"]),
        *(f"Drive the pin {net} with {waveform}." for net, waveform in board.controls.items()),
        "To simulate this board, add " + " ".join(f"--set {key}={value}" for key, value in settings.items()),
        f"Wrote {written}." if files else "Name files with --bom, --kicad or --schematic.",
    ]
    data = {
        "neurons": circuit.size,
        "parts": len(board.components),
        "counts": board.counts,
        "controls": board.controls,
        "run_seconds": seconds,
        "settings": settings,
        "files": {name: str(path) for name, path in files.items()},
    }
    return Outcome("\n".join(lines), data)
