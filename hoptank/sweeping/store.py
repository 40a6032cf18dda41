"""A sweep's finished jobs, in an SQLite file. Each is committed as it comes, so a kill loses none."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from hoptank.circuit.errors import InputError
from hoptank.circuit.inputs import claimed
from hoptank.sweeping.jobs import Finished, Job, Study
from hoptank.sweeping.provenance import SOURCE

FORMAT = 1
# How long to wait for another sweep that is writing to the same file.
_LOCK_SECONDS = 60
_APPLICATION = int.from_bytes(b"hptk")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS jobs (
    study TEXT, seed INTEGER, first INTEGER, runs INTEGER, objectives TEXT, failure TEXT,
    PRIMARY KEY (study, seed, first, runs)
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_IDENTITY = """
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version
"""


@dataclass(frozen=True)
class Store:
    """A job's key says what was run and by what code, so sweeps can share a file and find nothing stale."""

    connection: sqlite3.Connection

    def finished(self, study: str) -> dict[Job, Finished]:
        """The study's jobs, without those that failed: they get another try."""
        query = "SELECT seed, first, runs, objectives FROM jobs WHERE study = ? AND failure IS NULL"
        rows = self.connection.execute(query, (study,))
        return {Job(study, *key): Finished(tuple(json.loads(objectives))) for *key, objectives in rows}

    def uncounted(self, studies: Collection[Study]) -> int:
        """How many finished runs come from other code: another hoptank, or these designs on another ngspice."""
        names, designs = {study.name for study in studies}, {study.design for study in studies}
        query = "SELECT study, sum(runs) FROM jobs WHERE failure IS NULL GROUP BY study"
        return sum(
            runs
            for name, runs in self.connection.execute(query)
            if name not in names and (not name.startswith(SOURCE) or name.split()[-1] in designs)
        )

    def save(self, job: Job, result: Finished) -> None:
        row = (*job, json.dumps(result.objectives), result.failure)
        self.connection.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?)", row)


@contextmanager
def opened(path: Path | None) -> Iterator[Store]:
    """The store at `path`, made if there is none, or one in memory. Any other file is left untouched."""
    try:
        place = path.absolute() if path else ":memory:"
        with (
            claimed(path) if path else nullcontext(),
            closing(sqlite3.connect(place, timeout=_LOCK_SECONDS, isolation_level=None)) as connection,
        ):
            application, stored, tables = connection.execute(_IDENTITY).fetchone()
            # SQLite takes a file of one byte for an empty database.
            if not (application or tables or (path and path.stat().st_size)):
                connection.executescript(_SCHEMA)
            elif application != _APPLICATION:
                raise InputError(f"{path} is not a sweep's store; name another file")
            elif stored != FORMAT:
                raise InputError(
                    f"{path} has format {stored}; this hoptank reads {FORMAT}. Name another file"
                )
            yield Store(connection)
    except sqlite3.Error as error:
        raise InputError(f"can't use {path} as a sweep's store: {error}; name another file") from None
