"""What either engine returns."""

from dataclasses import dataclass

import numpy as np

from hoptank.circuit.values import Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trace:
    """Waveforms in model units.

    Attributes:
        time: shape (samples,).
        u, x: shape (samples, neurons), or (runs, samples, neurons) for an ensemble.
        noise: the white noise, of unit intensity, held over the step that ends at each time. Only a
            trace at ngspice's own time points has it.
        loop: "open" or "closed" on ngspice.
        reduced: how many resistors a matrix product stood for, with the loop open.
    """

    time: Array
    u: Array
    x: Array
    noise: Array | None = None
    engine: str
    loop: str | None = None
    reduced: int = 0
    seed: int

    @property
    def final(self) -> Array:
        """The outputs at the end."""
        return self.x[..., -1, :]

    @property
    def ran_on(self) -> str:
        """The engine, in words."""
        crossbar = f" ({reduced_crossbar(self.reduced)})" if self.reduced else ""
        return f"{self.engine} with the loop {self.loop}{crossbar}" if self.loop else self.engine

    def __repr__(self) -> str:
        runs = f"{len(self.x)} runs of " if self.x.ndim == 3 else ""
        return (
            f"<trace from {self.ran_on}, seed {self.seed}: {runs}{self.x.shape[-1]} neurons,"
            f" {len(self.time)} samples to t = {self.time[-1]:g}>"
        )


def reduced_crossbar(resistors: int) -> str:
    """What a partitioned run takes out of ngspice's hands, in words."""
    return f"{resistors:,} crossbar resistor{'s' * (resistors > 1)} reduced to a matrix product"


def interpolate(times: Array, known: Array, values: Array) -> Array:
    """The rows of `values`, given at the times `known`, on straight lines at `times`."""
    after = np.clip(np.searchsorted(known, times), 1, len(known) - 1)
    span = known[after] - known[after - 1]
    share = np.divide(times - known[after - 1], span, out=np.ones_like(span), where=span > 0)[:, None]
    return values[after - 1] * (1 - share) + values[after] * share
