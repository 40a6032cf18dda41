"""Each package imports only what its docstring allows, no imports form a circle, and the manual lists every folder."""

import ast
import re
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest

ROOT = Path(__file__).parent.parent
MOST_FILES = 14


def dotted(path):
    """The name under `hoptank` of a file or a folder, given from the root."""
    return ".".join(part for part in path.with_suffix("").parts if part not in ("hoptank", "__init__"))


FILES = [
    path.relative_to(ROOT) for top in ("circuit", "sim", "hoptank") for path in (ROOT / top).rglob("*.py")
]
FOLDERS = sorted({path.parent for path in FILES})
MODULES = {dotted(path): path for path in FILES}


def imported(path):
    """The modules of hoptank that a file imports, lazily or not."""
    text = (ROOT / path).read_text()
    if path == Path("hoptank/__init__.py"):
        text = text.replace("from .", "from hoptank.")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                top, *parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if top == "hoptank":
                    yield ".".join(parts if ".".join(parts) in MODULES else parts[:-1])


def allowed(folder):
    docstring = ast.get_docstring(ast.parse((ROOT / folder / "__init__.py").read_text()))
    stated = re.fullmatch(r".+\n\nMay import: (.+)\.", docstring, re.DOTALL)
    assert stated, f"{folder} must say what belongs in it, and then what it may import"
    return set(re.split(r",\s+", stated[1])) - {"nothing else"}


def covers(name, module):
    return f"{module}.".startswith(f"{name}.")


@pytest.mark.parametrize("folder", FOLDERS, ids=str)
def test_a_package_imports_what_it_says_and_nothing_else(folder):
    free = (folder, *folder.parents, Path("circuit"))
    used = {
        module: path
        for path in FILES
        if path.parent == folder
        for module in imported(path)
        if MODULES[module].parent not in free
    }
    names = allowed(folder)
    assert {module: path for module, path in used.items() if not any(covers(n, module) for n in names)} == {}
    assert names <= set(MODULES)


def test_no_imports_form_a_circle():
    graph = nx.DiGraph((module, other) for module, path in MODULES.items() for other in imported(path))
    assert len(graph) > 100
    assert [circle for circle in nx.strongly_connected_components(graph) if len(circle) > 1] == []


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in FILES if path.name != "__init__.py")
    assert {folder: count for folder, count in counts.items() if count > MOST_FILES} == {}


def test_the_manual_lists_every_folder_and_names_only_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text()
    rows = re.findall(r"^\| `([\w/]+)/` \|.*\|(.*)\|$", page, re.MULTILINE)
    assert sorted(Path(folder) for folder, _ in rows) == FOLDERS
    named = [f"{folder}/{name}" for folder, cell in rows for name in re.findall(r"`(.+?)`", cell)]
    named += re.findall(r"`(\w+/[\w/]+\.py)`", page)
    assert [name for name in named if not (ROOT / name).is_file()] == []
