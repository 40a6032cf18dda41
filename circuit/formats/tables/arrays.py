"""numpy's `.npy` and `.npz` files, and scipy's sparse `.npz`. Nothing is ever unpickled."""

import io
import math
import zipfile
import zlib
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as npy
from scipy import sparse

from hoptank.circuit.errors import InputError
from hoptank.circuit.inputs import MAX_BYTES
from hoptank.circuit.values import MAX_NEURONS

_MAX_ARRAYS = 8
# What numpy, scipy and zipfile raise on a damaged file.
_DAMAGE = (
    ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError, SyntaxError, TokenError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def parse_arrays(content: bytes) -> dict[str, Any]:
    """The file's arrays, by their names in lower case. A lone array is called "matrix"."""
    try:
        if content.startswith(npy.MAGIC_PREFIX):
            return {"matrix": _array(io.BytesIO(content))}
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if len(names := archive.namelist()) > _MAX_ARRAYS:
                raise InputError(f"it holds {len(names):,} arrays; the limit is {_MAX_ARRAYS}")
            arrays = {name.lower().removesuffix(".npy"): _array(archive.open(name)) for name in names}
        return {"matrix": _sparse(content, arrays["shape"])} if {"format", "shape"} <= set(arrays) else arrays
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not a whole file of numbers from numpy.save or numpy.savez: {error}") from None


def _array(file: IO[bytes]) -> Any:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if math.prod(shape) * max(dtype.itemsize, 8) > MAX_BYTES:
        raise InputError(f"an array of shape {shape} is over the limit of {MAX_BYTES // 10**6} MB")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _sparse(content: bytes, shape: Any) -> Any:
    if shape.max() > MAX_NEURONS:
        raise InputError(f"the matrix has shape {tuple(shape.tolist())}; the limit is {MAX_NEURONS:,} a side")
    matrix = sparse.load_npz(io.BytesIO(content))
    # scipy trusts compressed indices, and a wild one would crash it.
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix
