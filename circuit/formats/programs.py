"""Linear and quadratic programs in CPLEX's LP format and in MPS, as HiGHS reads them. It solves nothing here."""

import math
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
lazy import highspy

from hoptank.circuit.errors import DesignNote, InputError, located
from hoptank.circuit.formats.entries import mirrored
from hoptank.circuit.formats.text import bad_line
from hoptank.circuit.janitor import watched
from hoptank.circuit.problems.problem import MAXIMISE, MINIMISE
from hoptank.circuit.problems.programs.limits import Limits
from hoptank.circuit.problems.programs.program import Program
from hoptank.circuit.problems.programs.variables import Variable
from hoptank.circuit.values import MAX_NEURONS, whole

# Left to itself, HiGHS drops small coefficients and takes large ones for infinite.
_OPTIONS = {
    "log_to_console": False,
    "small_matrix_value": 1e-12,
    "large_matrix_value": math.inf,
    "infinite_cost": math.inf,
}
# HiGHS misses `OBJSENSE MAXIMIZE` on one line, and the comment in which PuLP gives the sense.
_MAXIMISED = re.compile(r"^(OBJSENSE\s+|\*SENSE:)MAX", re.IGNORECASE | re.MULTILINE)
_STRIDES = {"kContinuous": 0, "kInteger": 1}


def parse_program(text: str, suffix: str) -> Program:
    """`suffix` is "lp" or "mps". HiGHS reads only from a file, so the text is written to one."""
    with tempfile.TemporaryDirectory(prefix="hoptank-") as folder, watched(Path(folder)):
        scratch = Path(folder, f"problem.{suffix}")
        scratch.write_text(text + "\n", encoding="utf-8")
        model = _model(scratch)
    if mps := suffix == "mps":
        _check_columns(text, model.lp_.col_names_)
    return _program(model, maximise=mps and bool(_MAXIMISED.search(text)))


def _model(path: Path) -> Any:
    highs = highspy.Highs()
    for option, value in _OPTIONS.items():
        highs.setOptionValue(option, value)
    highs.cbLogging.subscribe(lambda event: _heed(event.message))
    with located(f"HiGHS can't read all of this as {path.suffix[1:].upper()}: "):
        try:
            if highs.readModel(str(path)) == highspy.HighsStatus.kError:
                raise InputError("it gives no reason")
        except UnicodeDecodeError:
            raise InputError("its message is garbled; try names in ASCII") from None
    return highs.getModel()


def _heed(message: str) -> None:
    """Stop HiGHS at its first error, or at a warning that it leaves something out."""
    level, _, rest = message.partition(":")
    line, remedy = re.search(r"-->.*:(\d+):\d+", rest), re.search("= help: (.*)", rest)
    what = rest.strip().partition("\n")[0][:200]
    plain = (f"line {line[1]}: " if line else "") + what + (f"; {remedy[1]}" if remedy else "")
    # It would go on to its reader of fixed columns, which makes up names from a line that is too short.
    if level == "WARNING" and "with spaces" in what:
        raise InputError(f"{plain}; declare every row, and put no spaces in names")
    if level == "ERROR" or (level == "WARNING" and "ignored" in what):
        raise InputError(plain)
    if level == "WARNING":
        warnings.warn(f"HiGHS, reading the file: {plain}", DesignNote, stacklevel=2)


def _check_columns(text: str, names: list[str]) -> None:
    """HiGHS passes over a row's name that has lost its value, and takes a misspelt column for a new one."""
    section, declared = "", set()
    for number, line in enumerate(text.split("\n"), start=1):
        fields = [] if line.startswith("*") else line.partition(" $")[0].split()
        if len(fields) == 1 or (len(fields) == 2 and not line[0].isspace()):
            section = fields[0].upper()
        elif fields and section == "COLUMNS":
            if len(fields) not in (3, 5):
                raise bad_line(number, "expected a column, then one or two rows with a value each")
            declared.add(fields[0])
    for name in (name for name in names if name not in declared):
        raise InputError(f"the column {name!r:.40} is not declared under COLUMNS")


def _program(model: Any, maximise: bool) -> Program:
    lp, hessian = model.lp_, model.hessian_
    size = whole("the number of variables", lp.num_col_, 1, MAX_NEURONS)
    if len(names := lp.col_names_) != size:
        raise InputError("two columns have the same name; keep each column's lines together")
    kinds = [kind.name for kind in lp.integrality_] or ["kContinuous"] * size
    for name in (name for name, kind in zip(names, kinds, strict=True) if kind not in _STRIDES):
        raise InputError(f"{name!r:.40} is semi-continuous, which is not supported; switch it with a binary")
    strides = [_STRIDES[kind] for kind in kinds]
    variables = map(bounded, names, lp.col_lower_, lp.col_upper_, strides, strict=True)
    rows = _columnwise(lp.a_matrix_, (lp.num_row_, size))
    # HiGHS keeps the lower triangle of H, in y'Hy/2.
    lower = _columnwise(hessian, (size, size)) if hessian.dim_ else sparse.csr_array((size, size))
    return Program(
        tuple(variables),
        mirrored(lower.T) / 2,
        np.array(lp.col_cost_),
        lp.offset_,
        Limits(rows, np.array(lp.row_lower_), np.array(lp.row_upper_)),
        sense=MAXIMISE if maximise or lp.sense_.name == "kMaximize" else MINIMISE,
    )


def bounded(name: str, low: float, high: float, stride: int) -> Variable:
    """An integer's bounds may be given as fractions."""
    if stride:
        low, high = np.ceil(low), np.floor(high)
    return Variable(name, float(low), float(high), stride)


def _columnwise(matrix: Any, shape: tuple[int, int]) -> Any:
    return sparse.csc_array((matrix.value_, matrix.index_, matrix.start_), shape=shape, dtype=float).tocsr()
