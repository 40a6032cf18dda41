"""`hoptank run`."""

from argparse import ArgumentParser, Namespace

from hoptank.api import simulation
from hoptank.cli.options import add_engine, add_file, add_loop, keywords
from hoptank.cli.outcome import Outcome, output_file, with_theorem
from hoptank.designs.design import Design
from hoptank.output import write_trace
from hoptank.sim.progress import Progress

_SHOWN = 12


def configure(parser: ArgumentParser) -> None:
    add_engine(parser, default="ngspice")
    add_file(parser, "--trace", help="write the waveforms as CSV")
    parser.add_argument("--samples", type=int, metavar="N", help="how many evenly spaced times the trace has")
    add_loop(parser)


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    with output_file(args.trace) as file:
        trace = simulation.run(design, progress=progress, **keywords(args, "engine", "samples", "loop"))
        if file:
            write_trace(trace, file)
    x = trace.final
    data = {
        "engine": trace.engine,
        "loop": trace.loop,
        "reduced": trace.reduced,
        "seed": trace.seed,
        "neurons": len(x),
        "samples": len(trace.time),
        "final": x.tolist(),
    }
    lines = [
        f"Ran {len(x)} neurons to t = {trace.time[-1]:g} on {trace.ran_on}, seed {trace.seed}.",
        "Final x: " + " ".join(f"{value:.4f}" for value in x[:_SHOWN]) + (" ..." if len(x) > _SHOWN else ""),
    ]
    if not design.energy.asymmetry:
        data["energy"] = float(design.energy(x))
        lines.append(f"Final energy: {data['energy']:.6g}")
    if design.problem:
        answer = design.problem.decode(x)
        data |= {"answer": answer.as_dict(), "names": design.problem.names}
        if answer.valid:
            lines.append(f"Final {design.problem.quantity}: {answer.objective:.10g}")
        else:
            why = f": the problem is {obstacle}" if (obstacle := design.problem.obstacle) else ""
            lines.append(f"The final state is not valid{why}.")
    if file:
        lines.append(f"Wrote {args.trace}: {len(trace.time):,} samples.")
    return with_theorem(Outcome("\n".join(lines), data), design.model)
