"""A dimod sampler. Importing this loads dimod, which the extra `hoptank[dimod]` installs."""

import secrets
from typing import Any

import dimod
import numpy as np

from hoptank.api.simulation import Settings
from hoptank.api.solving import solve
from hoptank.circuit.values import choice
from hoptank.sim.engines import ENGINES

_SEED_BITS = 31


class Sampler(dimod.Sampler):  # type: ignore[misc]
    """Anneals a binary quadratic model on the "reference" integrator or in "ngspice". A read is one run."""

    def __init__(self, engine: str = "reference") -> None:
        self.engine = choice("engine", engine, ENGINES)

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {"num_reads": [], "seed": [], "loop": [], "settings": []}

    @property
    def properties(self) -> dict[str, Any]:
        return {"engine": self.engine}

    def sample(
        self,
        bqm: Any,
        *,
        num_reads: int | None = None,
        seed: int | None = None,
        loop: str = "auto",
        settings: Settings = None,
        **unknown: Any,
    ) -> Any:
        """The arguments are those of `solve`. Without a `seed` one is drawn, and `info` records it."""
        self.remove_unknown_kwargs(**unknown)
        labels = list(bqm.variables)
        if not labels:
            return dimod.SampleSet.from_samples_bqm([], bqm)
        solution = solve(
            bqm.change_vartype(dimod.SPIN, inplace=False).relabel_variables_as_integers()[0],
            runs=num_reads,
            engine=self.engine,
            loop=loop,
            seed=secrets.randbits(_SEED_BITS) if seed is None else seed,
            settings=settings,
        )
        spins = np.array([answer.solution for answer in solution.runs], dtype=np.int8)
        info = {
            "seed": solution.trace.seed,
            "seconds": solution.seconds,
            "circuit_seconds": solution.circuit_seconds,
        }
        samples = spins if bqm.vartype is dimod.SPIN else (spins + 1) // 2
        return dimod.SampleSet.from_samples_bqm((samples, labels), bqm, info=info)
