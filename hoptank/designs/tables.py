"""The tables of a design file, and `--set`, applied to a design."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields, replace
from functools import reduce
from typing import Any

from hoptank.circuit.errors import InputError, located
from hoptank.circuit.model.energy import Energy, Penalty, Quadratic
from hoptank.circuit.model.schedule import KINDS, Schedule
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.problems.registry import BY_KEY, selecting_key
from hoptank.circuit.values import alternatives, choice
from hoptank.designs.design import Design
from hoptank.designs.fingerprint import fingerprint
lazy from hoptank.circuit.model.smooth import Smooth

TABLES = ("problem", "energy", "neuron", "anneal", "circuit")
Table = dict[str, Any]
# Keys of `[problem]` that say how answers are counted, and leave the network alone.
_SCORING = ("optimum", "tolerance")


def lowered(value: Any, place: str = "") -> Any:
    """Nested tables with their keys in lower case, except for the names of variables."""
    if isinstance(value, list) and any(isinstance(item, Mapping) for item in value[:1]):
        return [lowered(item, place) for item in value]
    if not isinstance(value, Mapping):
        return value
    if place.lower() == "problem.variables.":
        return {name: lowered(kind) for name, kind in value.items()}
    table = {str(key).lower(): lowered(item, f"{place}{key}.") for key, item in value.items()}
    if len(table) < len(value):
        where = place.rstrip(".") or "the design"
        raise InputError(f"{where} has the same key twice, in different letter case")
    return table


def key_path(name: str) -> list[str]:
    """The parts of `table.key`, in lower case except for the name of a variable."""
    words = [word.strip() for word in name.split(".")]
    path = [word.lower() for word in words]
    if len(path) < 2:
        raise InputError(f"the setting {name!r} has no table; write it like anneal.duration")
    if path[:2] == ["problem", "variables"]:
        path[2:3] = words[2:3]
    return path


def with_settings(tables: Table, settings: Mapping[str, Any]) -> Table:
    """`tables` with each `table.key` of `settings` set to its value."""
    for name, value in settings.items():
        path = key_path(name)
        tables = _with(tables, path, lowered(value, f"{'.'.join(path)}."))
    return tables


def without(table: Mapping[str, Any], *keys: str) -> Table:
    return {key: value for key, value in table.items() if key not in keys}


def check_keys(table: Any, keys: Collection[str], place: str) -> Table:
    """`table`, if it is one and has no key but `keys`."""
    if not isinstance(table, dict):
        raise InputError(f"{place} is {table!r:.60}; expected a table")
    for key in table:
        if key not in keys:
            raise InputError(f"{place} has no key {key!r}; {alternatives(key, keys)}")
    return table


def revised(source: Design | Problem, tables: Table) -> Design:
    """A design, or a problem's default one, with the values in `tables` in place of its own."""
    rest = without(tables, "problem")
    design = _with_problem_changed(source, tables.get("problem", {}))
    changes = {name: _updated(getattr(design, name), table, name) for name, table in rest.items()}
    return replace(design, revisions=(*design.revisions, rest), **changes) if changes else design


def problem_from(table: Any) -> Problem:
    """The problem that a `[problem]` table states. Its kind follows from its keys."""
    if (key := selecting_key(check_keys(table, table, "problem"))) is None:
        raise InputError(f"problem needs one of the keys file, {', '.join(BY_KEY)}")
    return _built(BY_KEY[key], table, "problem")


def _with_problem_changed(source: Design | Problem, table: Any) -> Design:
    """The design of `source` after a change to its problem. Earlier revisions carry over."""
    if table == {}:
        return source if isinstance(source, Design) else Design.of(source)
    problem = source.problem if isinstance(source, Design) else source
    if problem is None:
        raise InputError("this design is a bare energy, so it has no problem to change")
    changed = set(check_keys(table, ("sense", *_SCORING, *problem.options), "problem"))
    with located("problem."):
        posed = replace(problem, **table)
        if posed.sense == problem.sense:
            changed.discard("sense")
        if rebuilt := changed - {*_SCORING}:
            posed = posed.afresh()
    if "optimum" not in changed and changed - {"tolerance", *problem.network_options}:
        posed = replace(posed, optimum=None)
    if isinstance(source, Problem):
        return Design.of(posed)
    return refitted(source, posed) if rebuilt else replace(source, problem=posed, encoded=posed)


def up_to_date(design: Design) -> Design:
    """The design, with a new network if its problem has been replaced in Python."""
    old, new = design.encoded, design.problem
    if old is None or new is None or old is new:
        return design
    before, after = (fingerprint(replace(each, optimum=None, tolerance=None)) for each in (old, new))
    if before == after:
        return design
    inherited = all(getattr(new, name) is getattr(old, name, ...) for name in new.retry_fields)
    return refitted(design, new.afresh() if inherited else new)


def refitted(design: Design, new: Problem) -> Design:
    """The network for another problem, with the same hardware, the same revisions and the same edits made in Python."""

    def unedited(posed: Problem) -> Design:
        return reduce(revised, (without(each, "circuit") for each in design.revisions), Design.of(posed))

    before, after = unedited(design.encoded or design.posed), unedited(new)
    if fingerprint(design.energy) != fingerprint(before.energy):
        raise InputError(
            "the design's energy is no longer its problem's, so the problem can't be changed under it"
        )
    neuron = replace(after.neuron, **_edits(design.neuron, before.neuron))
    anneal = replace(after.anneal, **_edits(design.anneal, before.anneal))
    return replace(design, energy=after.energy, neuron=neuron, anneal=anneal, problem=new, encoded=new)


def _edits(part: Any, original: Any) -> Table:
    now = {field.name: getattr(part, field.name) for field in fields(part)}
    return {key: new for key, new in now.items() if fingerprint(new) != fingerprint(getattr(original, key))}


def energy_from(table: Any, place: str, others: Sequence[str] = ()) -> Energy:
    """The energy that a table states. `others` are keys that would have been read elsewhere."""
    keys = ("coupling", "bias", "offset", "penalties", "expression", "terms", "size", *others)
    kinds = ("coupling", "expression", "terms")
    if len(stated := [key for key in check_keys(table, keys, place) if key in kinds]) != 1:
        raise InputError(f"{place} needs exactly one of {', '.join((*kinds, *others[:1]))}")
    if stated == ["coupling"]:
        return _built(Quadratic, table, place)
    return _built(Smooth if stated == ["expression"] else Smooth.from_terms, table, place)


def _with(table: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    table = table if isinstance(table, dict) else {}
    inner = table.get(path[0])
    if path[0] == "variables" and isinstance(inner, list) and all(isinstance(name, str) for name in inner):
        inner = dict.fromkeys(inner, "binary")
    return table | {path[0]: _with(inner, path[1:], value)}


def _built(make: Callable[..., Any], table: Any, place: str) -> Any:
    """`make(**table)`, with the keys checked against its signature."""
    parameters = without(inspect.signature(make).parameters, *getattr(make, "retry_fields", ()))
    check_keys(table, parameters, place)
    arguments = {key: _value(key, item, None, place) for key, item in table.items()}
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise InputError(f"{place} needs the key {key}")
    with located(f"{place}."):
        return make(**arguments)


def _updated(part: Any, table: Any, place: str) -> Any:
    check_keys(table, [field.name for field in fields(part)], place)
    changes = {key: _value(key, item, getattr(part, key), place) for key, item in table.items()}
    with located(f"{place}."):
        return replace(part, **changes)


def _value(key: str, value: Any, current: Any, place: str) -> Any:
    """A key's value, with the tables in it turned into what they describe."""
    place = f"{place}.{key}"
    if key == "penalties":
        listed = enumerate(value if isinstance(value, list | tuple) else [value])
        return [p if isinstance(p, Penalty) else _built(Penalty, p, f"{place}[{k}]") for k, p in listed]
    if key == "inputs":
        waves = check_keys(value, value, place).items()
        return dict(current) | {
            int(i) if i.isdecimal() and len(i) < 10 else i: _schedule(wave, None, f"{place}.{i}")
            for i, wave in waves
        }
    if key in ("temperature", "gamma"):
        return _schedule(value, current, place)
    if key in ("auxiliary", "unimodal") and (isinstance(value, dict) or key == "unimodal"):
        return value if isinstance(value, Energy) else energy_from(value, place)
    return value


def _schedule(value: Any, current: Any, place: str) -> Any:
    if not isinstance(value, dict):
        return value
    if "kind" in value:
        kind = KINDS[choice(f"{place}.kind", value["kind"], KINDS)]
        return _built(kind, without(value, "kind"), place)
    if isinstance(current, Schedule):
        return _updated(current, value, place)
    raise InputError(f"{place} needs the key kind: one of {', '.join(KINDS)}")
