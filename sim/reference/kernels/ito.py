"""The Ito equation, for many runs side by side.

White noise and its extra drift move a neuron's (r, s) exactly as Brownian motion on a unit sphere moves
a point's distance from the axis and its height. The force alone shifts v. Steps alternate between the two
(Strang splitting), and both keep the point on the sphere.

The force is evaluated twice a step, and the weak order is 2.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptank.sim.compiling import inlined, kernel
from hoptank.sim.reference.kernels import lanes
from hoptank.sim.reference.kernels.lanes import band_of, get_band, height, put_band
from hoptank.sim.reference.kernels.normals import PER_WORD, draw, normal
from hoptank.sim.reference.kernels.rows import schedule_at
from hoptank.sim.reference.kernels.sphere import Block, Points, Span, find_forces, put_outputs, record
from hoptank.sim.reference.tape import Tape

# A step shifts v by at most this. Beyond it, cosh - sinh would cancel to nothing in float32.
_MAX_SHIFT = 8.0


class Generators(NamedTuple):
    """The random generators of a block of runs, and room for one step's draws."""

    counters: NDArray[np.uint64]
    picks: NDArray[Any]

    @staticmethod
    def of(tape: Tape, keys: NDArray[np.uint64]) -> Generators:
        rows = 2 * len(tape.width) + PER_WORD
        return Generators(keys.copy(), lanes.zeros(rows, len(keys), tape.weight.dtype))


@kernel
def integrate(tape: Tape, step: float, block: Block, noise: Generators, span: Span, allowance: int) -> None:
    """Carry a block through a span, or pause after `allowance` steps."""
    times, path, place = span
    for k in range(place[0], len(times)):
        steps = max(1, int(np.ceil((times[k] - times[k - 1]) / step - 1e-9)))
        h = (times[k] - times[k - 1]) / steps
        for j in range(place[1], steps + 1):
            if not allowance:
                place[1] = j
                return
            allowance -= 1
            t = times[k - 1] + j * h
            # The two half steps of noise that meet between steps are taken as one.
            before, after = h / 2 if j > 0 else 0.0, h / 2 if j < steps else 0.0
            _diffuse(tape, t + (after - before) / 2, before + after, block, noise)
            # The midpoint rule: a half step to the middle, then a whole one with the force from there.
            for whole in range(2 if j < steps else 0):
                find_forces(tape, t + whole * h / 2, block.trial if whole else block.state, block.rows)
                _shift(tape, h if whole else h / 2, block, block.state if whole else block.trial)
        record(tape, block.state, block.rows, path, k)
        place[0], place[1] = k + 1, 0


@inlined
def _shift(tape: Tape, h: float, block: Block, to: Points) -> None:
    """Shift v by the force over `h`, through the addition theorems of tanh and sech."""
    size, rows = len(to.s), block.rows
    for i in range(0, size, height(rows)):
        shift = h * band_of(rows, tape.speed, i) * get_band(rows, len(rows) - size + i)
        shift = lanes.least(lanes.most(shift, -_MAX_SHIFT), _MAX_SHIFT)
        sinh = shift * (1.0 + (1 / 6) * shift * shift)
        cosh = lanes.sqrt(1.0 + sinh * sinh)
        s = get_band(block.state.s, i)
        shrink = 1.0 / (cosh + s * sinh)
        s = (s * cosh + sinh) * shrink
        put_band(to.s, i, s)
        put_outputs(tape, rows, i, s)
        put_band(to.r, i, get_band(block.state.r, i) * shrink)


@inlined
def _diffuse(tape: Tape, t: float, h: float, block: Block, noise: Generators) -> None:
    """A Gaussian step in the sphere's tangent plane, projected back stereographically."""
    state, picks = block.state, noise.picks
    size = len(state.s)
    draw(noise.counters, picks, 2 * size)
    spread = 2 * schedule_at(tape, 0, t) * h / tape.half_range
    for i in range(0, size, height(picks)):
        # The projection shortens a step; this restores the heat kernel's moments to second order.
        stretch = 1 + spread / 2 * band_of(picks, tape.speed, i)
        # The noise moves the point along its meridian, and the extra drift is the effect of moving across it.
        along = (
            band_of(picks, tape.noise_speed, i) * lanes.sqrt(spread * stretch) * normal(get_band(picks, i))
        )
        across = normal(get_band(picks, size + i))
        across2 = band_of(picks, tape.drift_speed, i) * spread * stretch * across * across
        quarter = 0.25 * (along * along + across2)
        keep, scale = 1.0 - quarter, 1.0 / (1.0 + quarter)
        s, r = get_band(state.s, i), get_band(state.r, i)
        s, r = keep * s + along * r, keep * r - along * s
        r2 = r * r + across2
        # A step of Newton's iteration towards unit length stops rounding errors from building up.
        scale = scale * (1.5 - 0.5 * scale * scale * (s * s + r2))
        put_band(state.s, i, s * scale)
        put_outputs(tape, block.rows, i, s * scale)
        put_band(state.r, i, lanes.sqrt(r2) * scale)
