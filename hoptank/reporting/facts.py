"""What a reader needs to know of a design: its parts, its settings as TOML, and the software that ran it."""

import dataclasses
import platform
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
import tomlkit
from matplotlib.ticker import EngFormatter
from scipy import sparse

from hoptank.circuit.model.energy import Energy
from hoptank.circuit.model.schedule import KINDS
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.stages import BUILT
from hoptank.circuit.spice.vendor import VendorOpAmp
from hoptank.designs.design import Design
from hoptank.sim.ngspice.installation import ngspice_version

_MOST_WRITTEN_NEURONS = 100


def parts(circuit: Circuit) -> Iterator[tuple[str, str]]:
    """Each kind of part, with how many there are and their range of values."""
    scales, amplifier = circuit.scales, circuit.hardware.amplifier
    yield "neurons", f"{circuit.size:,} {circuit.neuron.output}, {circuit.topology}, {amplifier} amplifiers"
    kinds = {
        "capacitors": (circuit.capacitance, "F"),
        "crossbar resistors": (np.concatenate([crossbar.ohms for crossbar in circuit.crossbars]), "Ω"),
        "leak resistors": (circuit.leak_ohms[np.isfinite(circuit.leak_ohms)], "Ω"),
        "bias currents": (circuit.crossbar.bias_amps[circuit.crossbar.bias_amps != 0], "A"),
    }
    for name, (values, unit) in kinds.items():
        if len(values):
            ends = dict.fromkeys(_si(value, unit) for value in (values.min(), values.max()))
            yield name, f"{len(values):,}: {' to '.join(ends)}"
    counts = dict.fromkeys((kind.noun for kind in BUILT.values()), 0)
    for stage in circuit.stages:
        counts[stage.noun] += len(stage.ideal)
    counts["behavioural force sources"] = circuit.size * bool(circuit.terms)
    counts["noise sources"] = circuit.size * bool(circuit.noise)
    yield from ((name, f"{count:,}") for name, count in counts.items() if name and count)
    units = map(_si, (scales.time_unit, scales.input_volts, scales.output_volts), "sVV", strict=True)
    yield "one unit of time, u and x", ", ".join(units)
    yield "one run", _si(circuit.duration * scales.time_unit, "s")


def design_text(design: Design) -> str:
    """The design as TOML, with every default written out. A large energy is left to its own file."""
    model = design.model
    # The model's schedules have been fitted to the duration.
    anneal = _fields(design.anneal) | {"temperature": model.temperature, "gamma": model.gamma}
    tables = {"neuron": design.neuron, "anneal": anneal, "circuit": design.circuit}
    if model.size <= _MOST_WRITTEN_NEURONS:
        return tomlkit.dumps(_plain({"energy": design.energy} | tables))
    tables["anneal"] = {key: value for key, value in anneal.items() if not isinstance(value, Energy)}
    remark = f"# Energies of {model.size:,} neurons are too large to write here.\n"
    return remark + tomlkit.dumps(_plain(tables))


def versions(*, ngspice: bool) -> str:
    found = [f"{name} {version(name)}" for name in ("hoptank", "numpy", "scipy", "numba")]
    found.append(f"Python {platform.python_version()}")
    return ", ".join([*found, ngspice_version()] if ngspice else found)


def _plain(value: Any) -> Any:
    """A value as a design file states it."""
    if isinstance(value, VendorOpAmp):
        # A vendor's licence may not let a model be passed on.
        return "the op-amp's own file"
    if dataclasses.is_dataclass(value):
        kind = next((name for name, schedule in KINDS.items() if isinstance(value, schedule)), None)
        return _plain({"kind": kind} | _fields(value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if isinstance(value, bool | int | float | str) else str(value)


def _fields(part: Any) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}


def _si(value: float, unit: str) -> str:
    return EngFormatter(unit)(float(f"{value:.3g}"))
