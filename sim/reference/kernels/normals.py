"""Random draws for many runs side by side. A run's draws depend on its own key alone.

The bits are SplitMix64's (Steele, Lea and Flood, 2014). For white noise, each 12 pick one of 4,096 equally
likely values whose first five moments are the normal law's, which is all that a scheme of weak order 2 asks
for. A held sample acts for long enough that its whole law matters, so each 16 pick a quantile of the normal law.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from hoptank.sim.compiling import inlined

PER_WORD, GAUSSIANS_PER_WORD = 5, 4
_BITS, _GAUSSIAN_BITS = 64 // PER_WORD, 64 // GAUSSIANS_PER_WORD
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_QUANTILES = ndtri((np.arange(2**_GAUSSIAN_BITS) + 0.5) / 2**_GAUSSIAN_BITS).astype(np.float32)


def _coefficients() -> tuple[float, float]:
    """The a and b that give u (a + b u^16) a variance of 1 and a kurtosis of 3."""
    u = (np.arange(2**_BITS) + 0.5) / 2 ** (_BITS - 1) - 1
    ratio = 1.0
    for _ in range(60):
        value = u * (1 + ratio * u**16)
        ratio += 3 - np.mean(value**4) / value.var() ** 2
    return float(1 / value.std()), float(ratio / value.std())


_LINEAR, _TAIL = _coefficients()


@inlined
def draw(counters: NDArray[np.uint64], out: NDArray[Any], count: int) -> None:
    """Fill the first `count` rows of `out` with picks, and up to `PER_WORD` - 1 more."""
    for row in range(0, count, PER_WORD):
        for run in range(len(out[0].run)):
            counters[run] += _STRIDE
            word = _scrambled(counters[run])
            for k in range(PER_WORD):
                out[np.uint64(row + k)].run[run] = np.int32(_field(word, k, _BITS))


@inlined
def draw_gaussians(keys: NDArray[np.uint64], sample: int, out: NDArray[Any], count: int) -> None:
    """Fill the first `count` rows of `out`, and a few more, with each source's sample of that number."""
    words = (count + GAUSSIANS_PER_WORD - 1) // GAUSSIANS_PER_WORD
    for place in range(words):
        offset = np.uint64(sample * words + place) * _STRIDE
        for run in range(len(out[0].run)):
            word = _scrambled(keys[run] + offset)
            for k in range(GAUSSIANS_PER_WORD):
                row = np.uint64(GAUSSIANS_PER_WORD * place + k)
                out[row].run[run] = _QUANTILES[_field(word, k, _GAUSSIAN_BITS)]


@inlined
def _scrambled(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def _field(word: np.uint64, k: int, bits: int) -> np.uint64:
    return (word >> np.uint64(bits * k)) & np.uint64((1 << bits) - 1)


@inlined
def normal(pick: Any) -> Any:
    """The value that a pick stands for."""
    u = (pick + 0.5) * 2.0 ** (1 - _BITS) - 1.0
    u4 = (u * u) * (u * u)
    return u * (_LINEAR + _TAIL * (u4 * u4) * (u4 * u4))
