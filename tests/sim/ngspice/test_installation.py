"""ngspice is found where each system puts it, and a library that won't load is named."""

import ctypes.util
import sys

import pytest

from hoptank.sim.ngspice.installation import find_library, find_ngspice


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes empty programs and libraries on a machine that has no others."""
    for name in ("HOPTANK_NGSPICE", "NGSPICE_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("sys.prefix", "nowhere")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "bin").mkdir()

    def made(name):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755)
        return path

    return made


def test_homebrew_has_the_library_in_another_keg(install, tmp_path):
    (tmp_path / "bin/ngspice").symlink_to(install("Cellar/ngspice/44/bin/ngspice"))
    install("opt/libngspice/lib/libngspice.a")
    assert str(install("opt/libngspice/lib/libngspice.dylib")) == find_library()


def test_windows_has_a_console_program_and_a_dll(install, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    install("bin/ngspice")
    assert str(install("bin/ngspice_con")) == find_ngspice()
    assert str(install("bin/ngspice.dll")) == find_library()


@pytest.mark.parametrize(
    ("library", "reason"),
    [("/no/such/libngspice.so", "such file"), (ctypes.util.find_library("m"), "ngSpice_Init")],
)
def test_a_library_that_will_not_load_is_named(library, reason, command, monkeypatch, tmp_path):
    monkeypatch.setenv("NGSPICE_LIBRARY_PATH", library)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    status, _, error = command("run", "maxcut10", "--loop", "open")
    assert status == 3
    assert f"{library} won't load" in error
    assert reason in error


def test_so_is_one_of_pythons(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "loky", None)
    status, _, error = command("sweep", "doublewell", "--workers", 2)
    assert status == 3
    assert "can't load loky" in error
