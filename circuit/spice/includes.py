"""The files that an edited deck draws in."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hoptank.circuit.inputs import protect, read_bytes

#: An `.include` card, or a `.lib` card with its section. The groups are its keyword and its file.
CARD = re.compile(
    r"""^[ \t]*\.(inc|lib)\w*[ \t]+("[^"\n]+"|'[^'\n]+'|[^\s;]+).*""", re.IGNORECASE | re.MULTILINE
)


def included(card: re.Match[str], folder: Path) -> tuple[Path, str] | None:
    """The file that a card names and its text, unless it can't be found from `folder`."""
    path = os.path.join(folder, os.path.expanduser(card[2].strip("\"'").replace("\0", "")))  # noqa: PTH111, PTH118
    if not os.path.isfile(path):  # noqa: PTH113  (unlike pathlib's, these never raise)
        return None
    real = protect(Path(path)).resolve()
    return real, re.sub(r"\r\n?", "\n", read_bytes(real).decode("utf-8-sig", "replace"))


def every_included(text: str, folder: Path) -> Iterator[tuple[Path, str]]:
    """Each file that a deck includes, however indirectly, once."""
    seen, waiting = set(), [(folder, text)]
    while waiting:
        folder, text = waiting.pop()
        for card in CARD.finditer(text):
            if (file := included(card, folder)) and file[0] not in seen:
                seen.add(file[0])
                waiting.append((file[0].parent, file[1]))
                yield file
