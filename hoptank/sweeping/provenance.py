"""What computes a sweep's results: hoptank's own source, and the engine's version."""

import hashlib
from pathlib import Path

from hoptank import circuit, sim
from hoptank.designs import design
from hoptank.sim.engines import ENGINES


def _source_digest() -> str:
    """Of the code that takes a design to its objectives. A version number would miss changes between releases."""
    paths = [Path(design.__file__), Path(__file__).with_name("jobs.py")]
    for package in (circuit, sim):
        paths += sorted(Path(package.__path__[0]).rglob("*.py"), key=Path.as_posix)
    text = "\0".join(path.read_text(encoding="utf-8") for path in paths)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


SOURCE = f"hoptank {_source_digest()}"


def computed_by(engine: str) -> str:
    """What would run a job on this machine, such as "hoptank 1f3a... on ngspice 39"."""
    return f"{SOURCE} on {ENGINES[engine].version()}"
