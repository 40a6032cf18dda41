"""Real ngspice, in a subprocess, judged by the data that it leaves."""

import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from hoptank.circuit import janitor
from hoptank.circuit.errors import InputError
from hoptank.circuit.spice.deck import Deck
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.installation import find_ngspice
from hoptank.sim.ngspice.partition import Partition, instructions
from hoptank.sim.ngspice.raw import VALUE_BYTES, Raw, read_raw
from hoptank.sim.ngspice.recording import Recording
from hoptank.sim.parallel import WAIT_SECONDS
from hoptank.sim.progress import Progress, silent

# A run is hung once its model time has stood still for this many seconds, plus some for a large deck.
STALL_SECONDS = 60.0
_STALL_SECONDS_PER_MEGABYTE = 120.0
# Less than this share of the run counts as standing still.
_LEAST_HEADWAY = 1e-5
# A low estimate of ngspice's time points for each noise sample, so that a run that would fit is not refused.
_LEAST_POINTS_A_SAMPLE = 6
_MOST_QUOTED_CHARACTERS = 600
# ngspice's OpenMP threads only spin, and would take cores from the other runs.
_ENVIRONMENT = {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1", "SPICE_ASCIIRAWFILE": "0"}


@contextmanager
def run_deck(
    deck: Deck,
    stop: float,
    *,
    partition: Partition | None = None,
    points: int = sys.maxsize,
    progress: Progress = silent,
) -> Iterator[Recording]:
    """Run a deck to the model time `stop`, or for `points` time points if those come first.

    The recording lives in a folder that goes when the block ends. A run that fails still yields what it
    has, with `Recording.failure` set. If a `SimulatorError` leaves the block, the deck and the log are
    kept and its message says where.
    """
    program = find_ngspice()
    _require_room(deck, stop, points)
    with _scratch() as folder:
        deck = deck.until(stop)
        command = _prepare(program, folder, deck, partition)
        trouble = _supervise(command, folder, deck, stop, points, progress)
        raw = read_raw(folder / "out.raw", points)
        if raw is None:
            raise SimulatorError(f"ngspice left no transient data{_reasons(trouble, folder)}")
        recording = Recording(raw, deck.header, partition.reduced if partition else 0)
        if raw.points < points and (trouble or recording.reached(stop) < stop):
            failure = f"ngspice stopped at t = {recording.end:g} of {stop:g}{_reasons(trouble, folder)}"
            recording = replace(recording, failure=failure)
        yield recording


@contextmanager
def _scratch() -> Iterator[Path]:
    """A folder for one run, which only a `SimulatorError` leaves behind."""
    folder, keep = Path(tempfile.mkdtemp(prefix="hoptank-")), False
    with janitor.watched(folder):
        try:
            yield folder
        except SimulatorError as error:
            keep = True
            (folder / "out.raw").unlink(missing_ok=True)
            kept = SimulatorError(f"{error}. The deck and the log are in {folder}")
            kept.folder = folder
            raise kept from None
        finally:
            if not keep:
                shutil.rmtree(folder, ignore_errors=True)


def _require_room(deck: Deck, stop: float, points: int) -> None:
    """Refuse at once a run whose data would fill the disk."""
    interval = deck.header.noise_interval
    least = min(points, _LEAST_POINTS_A_SAMPLE * stop / interval) if interval else 0
    needed, folder = VALUE_BYTES * len(deck.header.nodes()) * least, tempfile.gettempdir()
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"ngspice would write over {needed / 1e9:.3g} GB, and the limit is the {free / 1e9:.3g} GB free in"
            f" {folder}; shorten anneal.duration, or set TMPDIR to a larger disk"
        )


def _prepare(program: str, folder: Path, deck: Deck, partition: Partition | None) -> list[str]:
    """Write a run's input files, and return the command that turns them into `out.raw`."""
    (folder / "deck.cir").write_text(deck.text, encoding="utf-8")
    if partition is None:
        return [program, "-n", "-b", "-r", str(folder / "out.raw"), str(folder / "deck.cir")]
    (folder / "instructions").write_bytes(pickle.dumps(instructions(deck, partition)))
    # -P keeps the deck's own folder, where the worker starts, off the import path.
    return [sys.executable, "-P", "-m", "hoptank.sim.ngspice.worker", str(folder)]


def _supervise(
    command: list[str], folder: Path, deck: Deck, stop: float, points: int, progress: Progress
) -> str | None:
    """Run ngspice to its end, and say what went wrong with the process, if anything did."""
    stop_seconds = stop * deck.header.time_unit
    patience = STALL_SECONDS + _STALL_SECONDS_PER_MEGABYTE * len(deck.text) / 1e6
    with (folder / "ngspice.log").open("wb") as log, ExitStack() as running:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        try:
            process = running.enter_context(
                janitor.child(command, cwd=deck.folder or folder, env=os.environ | _ENVIRONMENT, **streams)
            )
        except OSError as error:
            raise SimulatorError(f"can't start {command[0]}: {error.strerror}") from None
        share, moved = 0.0, time.monotonic()
        raw: Raw | None = None
        while process.poll() is None:
            progress("ngspice", share)
            with suppress(subprocess.TimeoutExpired):
                process.wait(WAIT_SECONDS)
            if process.returncode is not None:
                break
            raw = raw.grown() if raw else read_raw(folder / "out.raw")
            reached = max(raw.table[-1, 0] / stop_seconds, raw.points / points) if raw else 0.0
            if raw and raw.points >= points:
                return None
            if reached > share + _LEAST_HEADWAY:
                share, moved = reached, time.monotonic()
            elif time.monotonic() - moved > patience:
                return f"it made no headway for {patience:.0f} s"
    progress("ngspice", 1.0)
    if process.returncode < 0:
        return f"signal {-process.returncode} ended it: {signal.strsignal(-process.returncode)}"
    return f"its exit status was {process.returncode}" if process.returncode else None


def _reasons(trouble: str | None, folder: Path) -> str:
    log = (folder / "ngspice.log").read_text(errors="replace")
    complaint = re.search(
        r"^.*(error|too small|singular|unknown|no space).*(\n {2,}\S.*)?", log, re.IGNORECASE | re.MULTILINE
    )
    reasons = [trouble, complaint and f'it says "{" ".join(complaint[0].split())[:_MOST_QUOTED_CHARACTERS]}"']
    return f" ({'; '.join(filter(None, reasons))})" if any(reasons) else ""
