"""The manual's examples run and print what it shows, its links lead somewhere, and the example decks are current.

A page shows output under a `$` line, in a comment that ends a `print` line, or in a `text` block straight after a
`python` block. There, `...` stands for any lines if it is alone on its line, and otherwise for any part of that line.
Spacing doesn't count. Every word and figure must be the one printed, but for the three kinds in `EXCUSED`.
"""

import ast
import io
import math
import re
import runpy
import shlex
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import hoptank as ht

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), ROOT / "netlists" / "README.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")

# The figures that another machine doesn't repeat, and how far each may be from the page's.
EXCUSED = {
    # Wall time.
    r"in \d+\.\d+ s\b": {"abs_tol": math.inf},
    # The check's errors. ngspice 39 and 46 choose other steps, and give 7.5e-05 and 7.2e-05.
    r"\d\.\de-\d\d|KS distance \d\.\d+": {"rel_tol": 0.1},
    # A sweep's shares. Its runs are noisy and in float32, so another processor may end one or two differently.
    r"\d{2,3}\.\d%": {"abs_tol": 2},
}
NUMBER = r"\d+(?:[.,]\d+)*(?:e[-+]?\d+)?"
WORD = re.compile("|".join([r"\.\.\.", *EXCUSED, NUMBER, r"\w+", r"\S"]))


def agrees(shown, printed):
    return fits(shown.strip().splitlines(), printed.strip().splitlines(), same_line)


def fits(shown, printed, same):
    """Whether two lists are the same, item by item, where `...` in `shown` stands for any number of items."""
    if not shown:
        return not printed
    if shown[0].strip() == "...":
        return any(fits(shown[1:], printed[skipped:], same) for skipped in range(len(printed) + 1))
    return bool(printed) and same(shown[0], printed[0]) and fits(shown[1:], printed[1:], same)


def same_line(shown, printed):
    return fits(WORD.findall(shown), WORD.findall(printed), same_word)


def same_word(shown, printed):
    for kind, tolerance in EXCUSED.items():
        if re.fullmatch(kind, shown) and re.fullmatch(kind, printed):
            return math.isclose(
                *(float(re.search(NUMBER, each)[0]) for each in (shown, printed)), **tolerance
            )
    return shown == printed


def compare(example, shown, printed):
    """An example that shows no output only has to run."""
    if shown.strip():
        assert agrees(shown, printed), f"{example}\nThe page shows:\n{shown}\nIt printed:\n{printed}"


def run_session(text, command):
    """Run each `$` line. One that is shown failing must fail in that way."""
    for entry in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, _, shown = entry.partition("\n")
        if line.startswith("hoptank "):
            expected = 1 if shown.startswith("FAILED") else 2 if shown.startswith("hoptank: error") else 0
            status, out, error = command(*shlex.split(line, comments=True)[1:])
            assert status == expected, f"{line}\n{out}{error}"
            compare(line, shown, error if status == 2 else out)
        else:
            compare(line, shown, subprocess.check_output(line, shell=True, text=True))


def run_python(text, names):
    """Run a block one statement at a time, and return all that it printed."""
    lines, printed = text.splitlines(), ""
    for statement in ast.parse(text).body:
        with redirect_stdout(io.StringIO()) as out:
            exec(compile(ast.Module([statement], []), "example", "exec"), names)
        for line in lines[statement.lineno - 1 : statement.end_lineno]:
            if comment := re.search(r"\bprint\(.*\)  # (.*)", line):
                compare(line, comment[1], out.getvalue())
        printed += out.getvalue()
    return printed


def run_page(markdown, command):
    """Run a page's blocks in order. One whose first line is `# name.ext` is saved under that name."""
    names = {"__name__": "example"}
    for block in BLOCK.finditer(markdown):
        language, text = block.groups()
        if saved := FILE_NAME.match(text):
            Path(saved[1]).write_text(text[saved.end() :])
        elif language == "console":
            run_session(text, command)
        elif language == "python":
            printed = run_python(text, names)
            below = BLOCK.match(markdown[block.end() :].lstrip())
            if below and below[1] == "text" and not FILE_NAME.match(below[2]):
                compare(text, below[2], printed)


@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name
)
def test_a_pages_examples_run_and_print_what_it_shows(page, command):
    run_page(page.read_text(), command)


PRINTED = """\
PASSED to 7.5e-05 RMS (limit 1e-03), at a KS distance 0.019
1,250 runs in 0.02 s, with t0 = 0.001 s: 95.6% valid
parts within 0.1%
"""


@pytest.mark.parametrize(
    ("printed", "shown", "allowed"),
    [
        ("PASSED", "FAILED", False),
        ("1,250", "1,251", False),
        ("0.001 s", "0.002 s", False),
        ("1e-03", "2e-03", False),
        ("0.1%", "0.2%", False),
        ("in 0.02 s", "in 31.50 s", True),
        ("in 0.02 s", "in 0.02 ms", False),
        ("7.5e-05", "7.2e-05", True),
        ("7.5e-05", "6.5e-05", False),
        ("7.5e-05", "7.5e-04", False),
        ("0.019", "0.018", True),
        ("0.019", "0.015", False),
        ("95.6%", "95.0%", True),
        ("95.6%", "92.6%", False),
        ("parts within", "  parts   within", True),
        ("parts within 0.1%", "...", True),
        ("parts within 0.1%", "", False),
        ("parts within 0.1%", "parts within 0.1%\nand more", False),
        ("1,250 runs", "... runs", True),
        ("1,250 runs", "1... runs", False),
        (" valid", "", False),
        ("valid\nparts", "... parts", False),
    ],
)
def test_only_what_is_left_out_or_excused_may_differ(printed, shown, allowed):
    assert printed in PRINTED
    assert agrees(PRINTED.replace(printed, shown), PRINTED) == allowed


@pytest.mark.parametrize(("right", "wrong"), [("neurons", "cities"), ("100", "101")])
@pytest.mark.parametrize(
    "page",
    [
        "```console\n$ hoptank netlist tsp10 -o a.cir\nWrote a.cir: 100 neurons, ...\n```",
        "```console\n$ echo $((10 * 10)) Neurons | tr N n\n100 neurons\n```",
        "```python\nprint(10 * 10, 'Neurons'.lower())  # 100 neurons\n```",
        "```python\nprint(10 * 10, 'Neurons'.lower())\n```\n\n```text\n100 neurons\n```",
    ],
    ids=["command", "shell", "comment", "text block"],
)
def test_a_page_with_a_wrong_word_or_figure_fails(page, right, wrong, command):
    run_page(page, command)
    with pytest.raises(AssertionError, match="The page shows"):
        run_page(page.replace(right, wrong), command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_every_public_name_and_design_key_is_in_the_manual():
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in PAGES)))
    keys = [key for table in (ht.Neuron, ht.Anneal, ht.Hardware) for key in table.__dataclass_fields__]
    assert [name for name in (*ht.__all__, *keys) if name not in words] == []


def test_the_example_decks_are_current():
    decks = runpy.run_path(ROOT / "netlists" / "make.py")["decks"]()
    assert {path.name: path.read_text() for path in ROOT.glob("netlists/*.cir")} == decks, (
        "run netlists/make.py"
    )
