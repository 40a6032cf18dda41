"""The spectral gap of the Fokker-Planck operator, for one or two neurons (Kesidis, eq. 5).

Scaled by the root of the Gibbs law, the operator is -G'G, where G has a row for each face between two
cells. The gap is the square of G's second-least singular value. Working with G, and not with G'G, keeps
the digits of a gap that deep wells have made tiny.
"""

from functools import partial
from threading import Event

import numpy as np
from scipy import linalg, ndimage, sparse
from scipy.sparse.linalg import splu

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.values import Matrix
from hoptank.sim.parallel import aside
from hoptank.sim.theory.fokker_planck import CELLS, hop_rates
from hoptank.sim.theory.gibbs import Grid, choose_grid, law_on, note_if_coarse

_SPARE_MODES = 6
_MAX_WELLS = 100
_MAX_ROUNDS = 100
# As shares of the fastest rate: what keeps G'G invertible, and the least gap that rounding leaves intact.
_SHIFT = 1e-13
_FLOOR = 1e-24


def spectral_gap(model: Model, t: float = 0.0, *, cells: int | None = None) -> float:
    """The slowest rate of relaxation at the temperature, Gamma and inputs of time `t`."""
    grid = choose_grid(model, [t], cells, CELLS)
    law, count = law_on(grid, model, t), len(grid.centres)
    fine, coarse = (aside(partial(_gap_on, each, model, t)) for each in (grid, Grid.of(model, count // 2)))
    note_if_coarse(law, t)
    # The error falls as the square of the cell.
    return float(fine * (fine / coarse) ** (1 / ((count / (count // 2)) ** 2 - 1)))


def _gap_on(grid: Grid, model: Model, t: float, abandoned: Event) -> float:
    """By inverse iteration on a block that holds every slow mode: there is one for each well."""
    faces, heights = _faces(grid, model, t), model.potential(grid.points, t)
    wells = ndimage.label(heights == ndimage.minimum_filter(heights, 3))[1]
    operator = (faces.T @ faces).tocsc()
    fastest = operator.diagonal().max()
    shifted = operator + _SHIFT * fastest * sparse.eye_array(heights.size, format="csc")
    factors = splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
    modes = np.random.default_rng(0).normal(size=(heights.size, min(wells, _MAX_WELLS) + _SPARE_MODES))
    gap = np.inf
    for _ in range(_MAX_ROUNDS):
        if abandoned.is_set():
            break
        modes = linalg.qr(factors.solve(modes), mode="economic", check_finite=False)[0]
        rates = linalg.svdvals(faces @ modes, check_finite=False) ** 2
        previous, gap = gap, rates[-2]
        if gap < _FLOOR * fastest or rates[0] < _SHIFT * fastest:
            limit = max(gap, _FLOOR * fastest)
            raise InputError(f"the gap is below {limit:.0e}, too small to compute; raise the temperature")
        if previous - gap < 1e-6 * gap:
            break
    return float(gap)


def _faces(grid: Grid, model: Model, t: float) -> Matrix:
    cells = np.arange(grid.volumes.size).reshape(grid.volumes.shape)
    blocks = []
    for axis, (up, down) in enumerate(hop_rates(model, grid)(t)):
        lines = np.moveaxis(cells, axis, -1)
        columns = np.stack([lines[..., :-1], lines[..., 1:]], axis=-1).ravel()
        weights = np.stack([np.sqrt(up), -np.sqrt(down)], axis=-1).ravel()
        blocks.append(sparse.csr_array((weights, columns, 2 * np.arange(up.size + 1)), (up.size, cells.size)))
    return sparse.vstack(blocks, format="csr")
