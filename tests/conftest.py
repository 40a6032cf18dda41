import os
from pathlib import Path

import pytest
from hypothesis import settings

from hoptank.cli.entry import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public instances. Tests that need it are skipped without it."""
    folder = Path(os.environ.get("HOPTANK_DATA", "no such folder"))
    if not folder.is_dir():
        pytest.skip("set HOPTANK_DATA to the folder of public instances")
    return folder.resolve()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `hoptank ...` in an empty folder, and returns its status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def short_law(monkeypatch):
    """Spares a check the seconds that it spends sampling for the law leg."""
    monkeypatch.setattr("hoptank.sim.check.cross_check._LAW_SECONDS", 0.0)
    monkeypatch.setattr("hoptank.sim.check.cross_check._FULL_LAW_SECONDS", 0.0)
