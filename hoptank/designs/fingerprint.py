"""Names for designs and their parts, by value."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import cloudpickle
import numpy as np
from scipy import sparse


def fingerprint(value: Any) -> str:
    """A name that is the same for equal values, in any process."""
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(b"%d:%b" % (len(piece), piece))
    return digest.hexdigest()[:32]


def _pieces(value: Any) -> Iterator[bytes]:
    yield type(value).__name__.encode()
    if dataclasses.is_dataclass(value):
        yield from _pieces({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    elif sparse.issparse(value):
        entries = sparse.csr_array(value).sorted_indices().tocoo()
        yield from _pieces((entries.shape, np.array(entries.coords, dtype=np.int64), entries.data))
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, Mapping | list | tuple):
        yield b"%d" % len(value)
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _pieces(item)
    elif isinstance(value, str | int | float | None) or type(value).__module__.startswith("sympy."):
        yield repr(value).encode()
    else:
        yield cloudpickle.dumps(value)
