"""What a cross-check finds."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from hoptank.circuit.model.model import Model
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.printing import aligned
from hoptank.circuit.problems.problem import Answer, Problem
from hoptank.circuit.values import Array
from hoptank.sim.trace import Trace, reduced_crossbar

PASSED, FAILED, NOT_RUN = "passed", "failed", "not run"
#: How far off a part may be, unless the user says otherwise. A value typed to five digits is well inside it.
PART_TOLERANCE = 1e-3
_FAULTS_PRINTED = 20


@dataclass(frozen=True)
class Fault:
    """A wrong part, by its name in the deck. `detail` completes a sentence that starts with that name.

    `error` is the share by which its effect is too large: -1 for a missing resistor, and -2 for a reversed one.
    """

    part: str
    error: float
    detail: str
    neuron: int | None = None

    def __str__(self) -> str:
        return f"{self.part}{'' if self.neuron is None else f', at neuron {self.neuron},'} {self.detail}"


@dataclass(frozen=True)
class Leg:
    """One independent test: its status, why, the neurons and parts at fault (worst first), and figures."""

    name: str
    status: str
    detail: str
    neurons: tuple[int, ...] = ()
    figures: dict[str, float] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()

    @staticmethod
    def of_faults(name: str, faults: Iterable[Fault], figures: dict[str, float] | None = None) -> Leg:
        """A leg that failed on these parts."""
        worst, *others = ranked = sorted(faults, key=lambda fault: -abs(fault.error))
        neurons = tuple(dict.fromkeys(fault.neuron for fault in ranked if fault.neuron is not None))
        verb = "part is" if len(others) == 1 else "parts are"
        detail = f"{worst}, and {len(others):,} more {verb} wrong" if others else str(worst)
        return Leg(name, FAILED, detail, neurons, figures or {}, tuple(ranked))


class Histograms(NamedTuple):
    """The share of each neuron's samples between `edges`, shape (bins, neurons): ngspice's, and that of `source`."""

    edges: Array
    found: Array
    expected: Array
    source: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Verdict:
    """The outcome of `check`. Errors are in units of x, and None where no path could be compared.

    Attributes:
        rms_error, max_error: of the circuit against the reference, on windows restarted from the circuit.
        whole_path_error: the RMS error without restarts. A saddle amplifies it, so it decides nothing.
        ideal_error: unless the circuit is ideal, the errors above are from its as-built model, and this is
            the RMS distance from the ideal mathematics, on the same windows. It decides nothing.
        only_in_ngspice: the effects in the deck that the as-built model lacks.
        worst_neuron: the neuron at fault, or else the one with the largest error.
        stop: the model time up to which the deck was checked: the duration, or the deck's own end if that is later.
        stretches: the start and end of each stretch of that time on which the path was compared.
        reduced: how many resistors a matrix product stood for, where the `loop` was "open".
        recorded, reference: ngspice's path and the reference's, thinned for plotting.
        error: the error in x on the windows, at the times of those paths.
        histograms: the law leg's samples, if it ran.
        model, hardware, problem: what was checked.
    """

    legs: tuple[Leg, ...]
    rms_error: float | None = None
    max_error: float | None = None
    whole_path_error: float | None = None
    ideal_error: float | None = None
    only_in_ngspice: tuple[str, ...] = ()
    worst_neuron: int
    stop: float
    stretches: tuple[tuple[float, float], ...] = ()
    seed: int
    loop: str
    reduced: int = 0
    recorded: Trace | None = None
    reference: Trace | None = None
    error: Array | None = None
    histograms: Histograms | None = None
    model: Model
    hardware: Hardware
    problem: Problem | None = None

    @property
    def duration(self) -> float:
        return self.model.duration

    @property
    def covered(self) -> float:
        """The model time on which the path was compared."""
        return sum(end - begin for begin, end in self.stretches)

    @property
    def sampled(self) -> bool:
        """Whether the path was compared on less than one whole run."""
        return self.stretches != ((0.0, self.stop),)

    @property
    def faults(self) -> tuple[Fault, ...]:
        """Every wrong part that a leg found."""
        return tuple(*leg.faults for leg in self.legs)

    @property
    def answer(self) -> Answer | None:
        """Where ngspice's run ended, if the design poses a problem and the whole run was covered."""
        if self.problem and self.recorded and not self.sampled:
            return self.problem.decode(self.recorded.final)
        return None

    @property
    def passed(self) -> bool:
        return all(leg.status != FAILED for leg in self.legs)

    def leg(self, name: str) -> Leg:
        return {leg.name: leg for leg in self.legs}[name]

    @property
    def sentence(self) -> str:
        if not self.passed:
            failed = next(leg for leg in self.legs if leg.status == FAILED)
            return f"FAILED: {failed.detail}."
        claim = "the circuit follows the mathematics"
        if self.ideal_error is not None:
            claim = "ngspice agrees with the as-built model"
        caveat = ""
        if self.sampled:
            share = f"{100 * self.covered / self.stop:.2g}%"
            caveat = f", on the {share} of its run that was sampled early, in the middle and late"
        elif (answer := self.answer) and not answer.valid:
            caveat = ", but its run ended in an invalid state"
        return f"PASSED: {claim} to {self.rms_error:.1e} RMS{caveat}."

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        errors = ("rms_error", "max_error", "whole_path_error", "ideal_error", "only_in_ngspice")
        run = ("covered", "stretches", "duration", "seed", "loop", "reduced")
        return {key: getattr(self, key) for key in ("passed", *errors, "worst_neuron", *run)} | {
            "faults": [asdict(fault) for fault in self.faults],
            "legs": {leg.name: {k: v for k, v in vars(leg).items() if k != "faults"} for leg in self.legs},
            "answer": self.answer and asdict(self.answer),
        }

    def __repr__(self) -> str:
        legs = aligned(((leg.name, leg.status, leg.detail) for leg in self.legs), widths=(6, 7))
        faults = [f"  {fault}" for fault in self.faults[:_FAULTS_PRINTED]]
        if len(self.faults) > _FAULTS_PRINTED:
            faults.append(f"  ... (--json has all {len(self.faults):,})")
        listed = ["Wrong parts:", *faults] if len(faults) > 1 else []
        return "\n".join([self.sentence, *legs, *listed, *self.remarks])

    @property
    def remarks(self) -> list[str]:
        """What else a reader should know, a sentence each."""
        lines = []
        if self.problem and (answer := self.answer):
            ending = f"{self.problem.quantity} {answer.objective:.10g}" if answer.valid else None
            lines.append(f"ngspice's run ended on {ending or 'an invalid state'}.")
        if self.ideal_error is not None:
            lines.append(f"This board is {self.ideal_error:.1e} RMS from the ideal mathematics.")
        if self.only_in_ngspice:
            lines.append(f"Only ngspice models {'; '.join(self.only_in_ngspice)}.")
        if self.loop == "open":
            lines.append(
                f"ngspice ran the deck partitioned, with {reduced_crossbar(self.reduced)}; --loop closed runs it as"
                " it is written."
            )
        if self.stop > self.duration:
            checked = f"was checked to t = {self.stop:.4g}"
            lines.append(f"The deck runs on past the design's duration, and {checked}.")
        if self.stretches and self.sampled:
            spans = ", ".join(f"{begin:.5g} to {end:.5g}" for begin, end in self.stretches)
            lines.append(f"The path was compared from t = {spans}; --full compares it all.")
        return lines


def named(neurons: Sequence[int]) -> str:
    """The first neuron of a list in words, with the others in brackets."""
    others = ", ".join(map(str, neurons[1:6])) + (f" and {len(neurons) - 6} more" if len(neurons) > 6 else "")
    return f"neuron {neurons[0]}" + (f" (also {others})" if others else "")


def how_far(error: float, too_much: str, too_little: str) -> str:
    """One of two phrases, with the error's size as a percentage in its braces."""
    return (too_much if error > 0 else too_little).format(f"{100 * abs(error):.3g}%")
