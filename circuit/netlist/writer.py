"""A circuit as SPICE text. The same circuit always gives the same bytes."""

import textwrap
import warnings
from collections.abc import Iterable, Iterator

from hoptank.circuit.errors import DesignNote
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.deck import KLU_OPTIONS, Deck, Header
from hoptank.circuit.spice.elements import Element, Subcircuit
from hoptank.circuit.spice.text import literal

_WIDTH = 110
_MOST_PINS = 1004
#: A vendor's model has poles far faster than any step, which the trapezoidal rule would leave ringing. Its
#: conductances span twenty decades, so the matrix needs well-chosen pivots.
VENDOR_OPTIONS = "method=gear pivrel=0.1"


def write_deck(circuit: Circuit) -> Deck:
    """A self-contained deck that saves each x, each u and each noise source."""
    wiring, header = Wiring(circuit), _header(circuit)
    step, seconds = circuit.transient, circuit.scales.time_unit
    times = (step.first_step, circuit.duration, 0, step.max_step)
    lines = [
        title(circuit),
        "* Run it with: ngspice -n -b -r out.raw deck.cir",
        *header.lines(),
        *spice_lines(wiring.subcircuits(), wiring.elements()),
        "",
        options(circuit),
        *_folded(" ".join([".save", *(f"v({node})" for node in header.nodes())])),
        f".tran {' '.join(literal(t * seconds) for t in times)} uic",
        ".end\n",
    ]
    return Deck("\n".join(lines), header)


def write_subcircuit(circuit: Circuit) -> Deck:
    """The network, built with pins, as the subcircuit `hoptank` for a larger deck to include."""
    wiring, header = Wiring(circuit), _header(circuit)
    pins = [*wiring.signals[-circuit.size :], "reset", *wiring.outputs]
    limit = []
    if len(pins) > _MOST_PINS:
        note = (
            f'this subcircuit has {len(pins):,} pins, and ngspice 39 stops at {_MOST_PINS:,} with "N_GLOBAL_NODES'
            ' overflow"; simulate it in ngspice 41 or later'
        )
        warnings.warn(note, DesignNote, stacklevel=3)
        limit = [f"* Note: {note}."]
    start = "with `uic`" if circuit.hardware.opamp_file else "with `uic` or with reset high at first"
    lines = [
        f"* {title(circuit)}",
        *header.lines(),
        "* Vo volts on in<i> adds 1 to neuron i's bias. Vo volts on reset holds u(0) and restarts the schedules.",
        f"* Simulate it {start}, and with these settings or finer:",
        f"* {options(circuit)}",
        f"* longest step: {literal(circuit.transient.max_step * circuit.scales.time_unit)} s",
        *limit,
        *_folded(" ".join([".subckt hoptank", *pins])),
        *spice_lines(wiring.subcircuits(), wiring.elements()),
        ".ends hoptank\n",
    ]
    return Deck("\n".join(lines), header)


def title(circuit: Circuit) -> str:
    noise = "with Wong's diffusion noise" if circuit.noise else "without noise"
    neurons = f"{circuit.size} {circuit.neuron.output} neuron{'s' * (circuit.size > 1)}"
    return f"hoptank: {circuit.topology} Hopfield-Tank network of {neurons}, {noise}"


def options(circuit: Circuit) -> str:
    """The `.options` line. Absolute tolerances follow the scales, so accuracy doesn't depend on them."""
    scales, tolerance, reltol = circuit.scales, circuit.transient.tolerance, circuit.transient.convergence
    volts = scales.input_volts * circuit.neuron.width
    charge = scales.capacitance.min() * volts
    # Newton's iteration stops at reltol, and a step may err by trtol times as much.
    settings = {
        "reltol": reltol,
        "trtol": tolerance / reltol,
        "chgtol": charge,
        "vntol": reltol * volts,
        "abstol": reltol * charge / (circuit.transient.max_step * scales.time_unit),
    }
    if circuit.hardware.opamp_file:
        # A model's own rounding errors are larger than these, however small the network's signals are.
        settings |= {"vntol": max(settings["vntol"], 1e-6), "abstol": max(settings["abstol"], 1e-9)}
    words = [".options", *(f"{key}={value:.2g}" for key, value in settings.items())]
    words.append(VENDOR_OPTIONS if circuit.hardware.opamp_file else KLU_OPTIONS)
    return " ".join([*words, "filetype=binary", *([f"seed={circuit.noise.seed}"] if circuit.noise else [])])


def _header(circuit: Circuit) -> Header:
    return Header(
        neurons=circuit.size,
        seed=circuit.seed,
        time_unit=circuit.scales.time_unit,
        input_volts=circuit.scales.input_volts,
        output_volts=circuit.scales.output_volts,
        noise_interval=circuit.noise.interval if circuit.noise else 0,
    )


def spice_lines(subcircuits: Iterable[Subcircuit], elements: Iterable[Element | str]) -> Iterator[str]:
    """The definitions of `subcircuits`, and then `elements` with their headings."""
    for part in subcircuits:
        defaults = [f"{name}=0" for name in part.parameters]
        yield f"\n* {part.purpose}"
        yield " ".join([".subckt", part.name, *part.pins, *defaults])
        yield from _lines(part.elements)
        yield f".ends {part.name}"
    yield from _lines(elements)


def _lines(elements: Iterable[Element | str]) -> Iterator[str]:
    for element in elements:
        if isinstance(element, str):
            yield f"\n* {element}"
            continue
        line = element.line()
        yield line if len(line) <= _WIDTH else "\n".join(_folded(line))


def _folded(line: str) -> list[str]:
    return textwrap.wrap(line, _WIDTH, subsequent_indent="+ ", break_long_words=False, break_on_hyphens=False)
