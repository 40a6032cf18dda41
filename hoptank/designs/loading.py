"""From whatever a user has to a design."""

import os
import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hoptank.circuit.errors import DesignNote, InputError, located
from hoptank.circuit.formats.dimod_models import from_dimod, is_dimod_model
from hoptank.circuit.formats.files import read_problem
from hoptank.circuit.inputs import protect, read_text
from hoptank.circuit.model.energy import Energy, Quadratic
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.graphs.maxcut import MaxCut
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.problems.programs.constrained import Constrained
from hoptank.circuit.values import alternatives, set_fields
from hoptank.designs.builtins import BUILTINS, builtin
from hoptank.designs.design import Design
from hoptank.designs.tables import (
    TABLES,
    Table,
    check_keys,
    energy_from,
    key_path,
    lowered,
    problem_from,
    revised,
    up_to_date,
    with_settings,
    without,
)

_FILE_KEYS = ("file", "format")


def load(source: Any, *, format: str | None = None, settings: Mapping[str, Any] | None = None) -> Design:
    """The design that `source` stands for, checked.

    Args:
        source: a built-in's name; the path of a TOML design or a problem file; a `Design`, an energy or
            a problem; a dimod model; a networkx graph, for its Max-Cut; or a coupling matrix, dense or sparse.
        format: the problem file's format, where its extension doesn't name one.
        settings: values by `table.key`, such as `{"anneal.duration": 50}`. They override the source's own.
    """
    settings = settings or {}
    if isinstance(source, str | os.PathLike) and (format or Path(source).suffix[1:]).lower() == "toml":
        text, folder = read_text(protect(Path(source))), Path(source).parent
        with located(f"{source}: "):
            return _checked(_from_tables(with_settings(_anchored(_parse(text), folder), settings), folder))
    tables = check_keys(with_settings({}, settings), TABLES, "the design")
    if any(path[:2] == ["problem", "variables"] and path[2:] for path in map(key_path, settings)):
        # A setting for one variable leaves the others as they are.
        source = load(source, format=format)
        variables = source.problem.variables if isinstance(source.problem, Constrained) else ()
        tables = with_settings({"problem": {"variables": {each.name: each for each in variables}}}, settings)
    if isinstance(source, str | os.PathLike):
        return _checked(_named(os.fspath(source), format, Path(), tables))
    return _checked(revised(_as_design(source), tables))


def _checked(design: Design) -> Design:
    design.model  # noqa: B018  (building the model checks the tables against each other)
    return design


def _parse(text: str) -> Table:
    try:
        return lowered(tomllib.loads(text))
    except InputError:
        raise
    # tomllib lets a plain ValueError through for a number of thousands of digits.
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {str(error).partition('; use sys')[0]}") from None


def _anchored(tables: Table, folder: Path) -> Table:
    """A design file names its op-amp's file from its own folder."""
    match tables:
        case {"circuit": {"opamp_file": str(name)}} if name.lower() != "none":
            return with_settings(tables, {"circuit.opamp_file": folder / name})
    return tables


def _from_tables(tables: Table, folder: Path) -> Design:
    check_keys(tables, TABLES, "the design")
    for place in ("energy", "problem"):
        table = tables.get(place)
        if not (isinstance(table, dict) and "file" in table):
            continue
        if not isinstance(name := table["file"], str):
            raise InputError(f"{place}.file is {name!r:.60}; expected a path in quotes")
        if place == "energy":
            check_keys(table, _FILE_KEYS, "energy, with a file,")
        rest = without(tables, place) | ({place: without(table, *_FILE_KEYS)} if place == "problem" else {})
        return _named(name, table.get("format"), folder, rest)
    if "energy" not in tables and "problem" in tables:
        return revised(problem_from(tables["problem"]), without(tables, "problem"))
    energy = energy_from(tables.get("energy", {}), "energy", others=_FILE_KEYS)
    return revised(Design(energy), without(tables, "energy"))


def _as_design(source: Any) -> Design | Problem:
    if isinstance(source, Design | Problem):
        return up_to_date(source) if isinstance(source, Design) else source
    if isinstance(source, Model):
        return Design.of(source)
    if isinstance(source, Energy):
        return Design(source)
    if is_dimod_model(source):
        return from_dimod(source)
    # A networkx graph is known by its `adj`, to spare everyone else the import.
    return MaxCut(source) if hasattr(source, "adj") else Design(Quadratic(source))


def _named(name: str, format: str | None, folder: Path, tables: Table) -> Design:
    path = folder / name
    if format is None and (make := builtin(name)):
        if not os.path.lexists(path) or path.is_dir():
            return revised(make(), tables)
        warnings.warn(f"{path} is a file, so it is read in place of the built-in", DesignNote, stacklevel=2)
    if name.replace("-", "_").isidentifier() and not os.path.lexists(path):
        raise InputError(f"{name!r} is neither a file nor a built-in; {alternatives(name, BUILTINS)}")
    options = check_keys(tables.get("problem", {}), tables.get("problem", {}), "problem")
    how = {key: options.get(key) for key in ("instance", "columns", "sense")}
    stated, reading = read_problem(protect(path), format, **how)
    design = revised(_as_design(stated), tables | {"problem": without(options, "instance", "columns")})
    set_fields(design, reading=reading)
    return design
