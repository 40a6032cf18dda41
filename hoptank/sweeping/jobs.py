"""The pieces of a sweep that are run, saved and resumed one by one."""

import pickle
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cloudpickle
import numpy as np

from hoptank.api.simulation import run_numbers
from hoptank.designs.design import Design
from hoptank.designs.fingerprint import fingerprint
from hoptank.sim.engines import ENGINES
from hoptank.sim.errors import SimulatorError
from hoptank.sim.parallel import one_core
from hoptank.sim.progress import silent
from hoptank.sweeping.provenance import computed_by

# A board's seed has no more bits than a spreadsheet's cell can hold.
_SEED_BITS = 48


class Job(NamedTuple):
    """Runs of one board, from run `first`. `study` names everything else that their results depend on."""

    study: str
    seed: int
    first: int
    runs: int


class Finished(NamedTuple):
    """Each run's objective, or None for an invalid state. A job that failed has only the reason."""

    objectives: tuple[float | None, ...] = ()
    failure: str | None = None


@dataclass(frozen=True)
class Study:
    """A design on an engine, packed so that another process or machine can run it.

    Attributes:
        simulator: the code that is to compute it, as `computed_by` names that.
        design: a fingerprint of the design, the engine and the loop.
    """

    simulator: str
    design: str
    engine: str
    packed: bytes

    @staticmethod
    def of(design: Design, engine: str, loop: str, simulator: str) -> Study:
        # What counts as a success is decided afterwards, so changing it repeats no run.
        problem = design.problem and replace(design.problem, optimum=None, tolerance=None)
        bare = replace(design, problem=problem, revisions=(), reading=None, encoded=None)
        return Study(simulator, fingerprint((bare, engine, loop)), engine, cloudpickle.dumps((bare, loop)))

    @property
    def name(self) -> str:
        return f"{self.simulator}: {self.design}"

    def jobs(self, seed: int, runs: int) -> list[Job]:
        """One board's runs: one job if the engine runs them side by side, and otherwise a job each."""
        if ENGINES[self.engine].SIDE_BY_SIDE:
            return [Job(self.name, seed, 0, runs)]
        return [Job(self.name, seed, run, 1) for run in range(runs)]


def board_seeds(seed: int, boards: int) -> tuple[int, ...]:
    """The same boards at every point, so that points differ by their keys alone."""
    words = np.random.SeedSequence(seed).generate_state(boards, np.uint64)
    return tuple((words >> (64 - _SEED_BITS)).tolist())


def perform(study: Study, job: Job) -> Finished:
    """Run a job, on one core."""
    try:
        design, loop = _unpacked(study)
        model, times, problem = design.model, np.array([0.0, design.model.duration]), design.posed
        engine, runs = ENGINES[study.engine], run_numbers(job.runs, len(times) * model.size, job.first)
        with one_core():
            ends = engine.simulate(model, design.circuit, times, runs, job.seed, loop, silent).final
    except SimulatorError as error:
        return Finished(failure=str(error))
    return Finished(tuple(problem.decode(x).objective for x in ends))


@lru_cache(maxsize=4)
def _unpacked(study: Study) -> tuple[Design, str]:
    """One object for all of a study's jobs, so that its model is measured once."""
    if (here := computed_by(study.engine)) != study.simulator:
        raise SimulatorError(f"a worker has {here}, and the sweep {study.simulator}; install the same on all")
    return pickle.loads(study.packed)
