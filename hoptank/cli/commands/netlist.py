"""`hoptank netlist`."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from hoptank.api import simulation
from hoptank.cli.options import add_file, keywords
from hoptank.cli.outcome import Outcome, output_file
from hoptank.designs.design import Design
from hoptank.sim.progress import Progress


def configure(parser: ArgumentParser) -> None:
    add_file(parser, "-o", "--output", help="default: standard output")
    parser.add_argument(
        "--subckt", action="store_true", help="a subcircuit with input, reset and output pins"
    )


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    with output_file(args.output) as file:
        deck = simulation.netlist(design, **keywords(args, "subckt"))
        header = deck.header
        if file is None:
            return Outcome(deck.text.rstrip("\n"), asdict(header) | {"deck": deck.text})
        file.write(deck.text)
    scales = f"t0 = {header.time_unit:g} s, k = {header.input_volts:g} V, Vo = {header.output_volts:g} V"
    text = f"Wrote {args.output}: {header.neurons} neurons, {scales}"
    return Outcome(text, asdict(header) | {"path": str(args.output)})
