"""Engineering notation."""

from functools import lru_cache

from quantiphy import Quantity


@lru_cache(maxsize=4096)
def engineering(value: float, unit: str = "") -> str:
    """Three digits and a prefix: `4.99k`, or with a unit `4.99 ms`."""
    return str(Quantity(value, unit).render(prec=2))
