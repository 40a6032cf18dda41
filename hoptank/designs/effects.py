"""What each setting needs in order to act. One that would do nothing is refused."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from hoptank.circuit.amplifiers.amplifier import Amplifier
from hoptank.circuit.amplifiers.pair import PairAmplifier
from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.network.hardware import AMPLIFIERS, RANDOM
from hoptank.circuit.problems.programs.constrained import Constrained
from hoptank.circuit.problems.programs.program import BaseProgram
from hoptank.circuit.values import choice
from hoptank.designs.design import Design
from hoptank.designs.loading import load
from hoptank.designs.tables import key_path
from hoptank.sim.engines import ENGINES

# What each command does with a design, apart from running it. An engine adds "deck" or "equation".
_WORK = {
    "netlist": {"deck"},
    "run": {"energy"},
    "check": {"deck", "equation", "energy"},
    "solve": {"score"},
    "sweep": {"score"},
    "power": {"score", "board", "meter"},
    "export": {"board", "order"},
}
# Every kind of work but a board's, which brings amplifiers of its own.
_ON_ANY_AMPLIFIERS = set.union(*_WORK.values()) - {"board"}


@dataclass(frozen=True)
class _Case:
    """A design, and the kinds of work that are done with it."""

    design: Design
    work: set[str]

    def does(self, *kinds: str) -> bool:
        return not self.work.isdisjoint(kinds)

    @property
    def amplifier(self) -> type[Amplifier]:
        return PairAmplifier if self.does("board") else AMPLIFIERS[self.design.circuit.amplifier]

    @property
    def held_noise(self) -> bool:
        return self.does("deck", "board") or self.design.anneal.mode == "search"

    @property
    def multiplies(self) -> bool:
        model = self.design.model
        return model.noisy or any(stage.operation == "product" for stage in model.force.stages)

    @property
    def uses_gamma(self) -> bool:
        """A gamma that the user set to 0 counts too: it is the control of a comparison, not an oversight."""
        model, anneals = self.design.model, (each.get("anneal", {}) for each in self.design.revisions)
        return model.gamma.peak(model.duration) > 0 or any("gamma" in anneal for anneal in anneals)

    @property
    def penalised(self) -> bool:
        problem = self.design.problem
        if isinstance(problem, BaseProgram):
            return problem.constrained
        return getattr(problem, "preset", "") != "paper"


_OPAMP = "opamp_gain opamp_bandwidth opamp_slew"
_ONLY_NGSPICE = "only ngspice models it; choose that engine"
# The imperfections that depend on the resistors' own values, or on the time unit.
_ABSOLUTE = {"series", "wire_ohms", "noise_bandwidth"}
_MISMATCH = " ".join(key for key in RANDOM if "tolerance" not in key)
# Each row holds some keys, the condition under which they act, and what to say where it is not met.
_NEEDS: Sequence[tuple[str, Callable[[_Case], Any], str]] = (
    (_OPAMP, lambda c: c.amplifier.real, 'the amplifiers are ideal; set circuit.amplifier to "opamp" or "bjt"'),
    ("supply_volts", lambda c: c.amplifier.real or c.design.circuit.series, "ideal amplifiers have no rails"),
    ("current_gain", lambda c: c.amplifier.transistors, 'there are no transistors unless circuit.amplifier is "bjt"'),
    ("current_gain ambient", lambda c: not c.design.neuron.linear, "linear amplifiers have no transistor pair"),
    ("opamp_gain", lambda c: not c.design.circuit.opamp_file, "the model in opamp_file has its own"),
    (
        "amplifier",
        lambda c: c.amplifier is AMPLIFIERS[c.design.circuit.amplifier] or c.design.circuit.opamp_file,
        'a board is always built with "bjt" amplifiers',
    ),
    ("opamp_idle_amps multiplier_idle_amps", lambda c: c.does("meter"), "only `power` uses it"),
    ("opamp_output_amps opamp_part", lambda c: c.does("order"), "only `export` uses it"),
    (
        f"{_MISMATCH} wire_ohms ambient opamp_gain opamp_slew opamp_file opamp_subckt max_step step jitter",
        lambda c: c.does("deck", "equation"),
        "it changes a simulation, and not the parts that are listed",
    ),
    ("opamp_slew opamp_file opamp_subckt max_step", lambda c: c.does("deck"), _ONLY_NGSPICE),
    ("opamp_bandwidth current_gain", lambda c: c.does("deck", "board"), _ONLY_NGSPICE),
    (
        "noise_bandwidth diode_mismatch noise_interval step mode",
        lambda c: c.design.model.noisy,
        "there is no noise while anneal.temperature is 0",
    ),
    ("noise_bandwidth noise_interval", lambda c: c.held_noise, 'the reference has white noise in "sample" mode'),
    ("step", lambda c: c.does("equation"), "it is the reference's step; ngspice's is circuit.max_step"),
    ("multiplier_error", lambda c: c.multiplies, "the circuit has no multipliers"),
    ("auxiliary", lambda c: c.uses_gamma, "anneal.gamma is 0"),
    (
        "epsilon",
        lambda c: c.design.anneal.auxiliary in ("curvature", "kinetic", "third-order"),
        "only the curvature, kinetic and third-order auxiliaries use it",
    ),
    ("unimodal", lambda c: c.design.anneal.auxiliary == "homotopy", "only the homotopy auxiliary uses it"),
    (
        "energy.offset",
        lambda c: c.does("energy") or (c.does("score") and not c.design.problem),
        "it changes neither the circuit nor a problem's objective",
    ),
    ("share_high", lambda c: c.design.model.noisy or c.does("deck", "board"), "it only helps to choose time steps"),
    ("strictness", lambda c: c.penalised, "this network has no constraints for it to weigh"),
    ("slack", lambda c: c.design.posed.continuous, "the problem has no real variable"),
    ("optimum problem.tolerance", lambda c: c.does("score"), "only `solve`, `sweep` and `power` count successes"),
    (
        "topology capacitance time_unit input_volts output_volts",
        lambda c: not c.does("vary") or c.does("deck") or not c.design.circuit.ideal,
        "with ideal parts, the reference's result is the same for every value",
    ),
    (
        "capacitance time_unit",
        lambda c: not c.does("vary") or c.does("deck") or {*c.design.circuit.imperfections} & _ABSOLUTE,
        "with these imperfections, the reference's result is the same for every value",
    ),
)  # fmt: skip


def prepared(
    command: str,
    source: Any,
    format: str | None,
    settings: Mapping[str, Any] | None,
    engine: str | None = None,
) -> Design:
    """`load`, for a command that must act on each of `settings`.

    A design file serves every command, and has to open in every release. So a key of its own gets only a note, and
    only where no command would act on it with those amplifiers.
    """
    design = load(source, format=format, settings=settings)
    refuse_idle(command, settings or {}, [design], engine)
    if source is not design:
        anything = _Case(design, _WORK[command] | _ON_ANY_AMPLIFIERS)
        stated = (f"{name}.{key}" for each in design.revisions for name in each for key in each[name])
        for key in stated:
            if not _at_default(key, design) and (reason := _why_idle(key, anything)):
                warnings.warn(f"{key} has no effect: {reason}", DesignNote, stacklevel=2)
    return design


def refuse_idle(
    command: str, keys: Iterable[str], designs: Sequence[Design], engine: str | None, *, varied: bool = False
) -> None:
    """Raise `InputError` for a key that acts on none of `designs`."""
    work = {*_WORK[command], *["vary"] * varied}
    if engine is not None:
        work.add("deck" if ENGINES[choice("engine", engine, ENGINES)].RUNS_DECK else "equation")
    for key in keys:
        if not varied and all(_at_default(key, design) for design in designs):
            continue
        reasons = [_why_idle(key, _Case(design, work)) for design in designs]
        if all(reasons):
            raise InputError(f"{key.strip()} would have no effect: {reasons[0]}")


def _why_idle(key: str, case: _Case) -> str | None:
    table, name, *rest = key_path(key)
    problem = case.design.problem
    if name == "variables" and rest and isinstance(problem, Constrained):
        used = re.findall(r"\w+", " ".join([problem.objective, *problem.constraints]))
        return None if rest[0] in used else f"no formula has a variable {rest[0]}, in that letter case"
    for names, met, reason in _NEEDS:
        if {name, f"{table}.{name}"} & {*names.split()} and not met(case):
            return reason
    return None


def _at_default(key: str, design: Design) -> bool:
    """Whether a key only says what would hold without it, as one that switches an effect off does."""
    table, name, *_ = key_path(key)
    part = getattr(design, table)
    defaults = {field.name: field.default for field in fields(part)} if table != "energy" and part else {}
    value = getattr(part, name, ...)
    return isinstance(value, str | float | None) and value == defaults.get(name, ...)
