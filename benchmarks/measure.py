"""What the benchmarks share: the public instances, one core, a stopwatch and a table."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

from tabulate import tabulate


def instance(kind, name):
    """A public instance's path."""
    if "HOPTANK_DATA" not in os.environ:
        sys.exit("Set HOPTANK_DATA to the folder of public instances; docs/benchmarks.md lists them.")
    return Path(os.environ["HOPTANK_DATA"], kind, name)


def optimum(kind, name):
    with instance(kind, "optima.csv").open() as file:
        return next(float(row["optimum"]) for row in csv.DictReader(file) if row["name"] == name)


def on_one_core():
    """Pin this process to one core. It starts again, since libraries size their thread pools on import."""
    if len(cores := os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, {min(cores)})
        os.execv(sys.executable, [sys.executable, *sys.argv])


def timed(work, repeats=1):
    """The least wall time of `work()`, and what it returned."""
    times = []
    for _ in range(repeats):
        began, result = time.perf_counter(), work()
        times.append(time.perf_counter() - began)
    return min(times), result


def in_a_process(*arguments, expected=0):
    """The wall time, the peak megabytes of its largest process, and the output of `python arguments`."""
    began = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected:
        sys.exit(f"{' '.join(command)} failed: {output}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def show(title, headers, rows):
    """A Markdown table, with numbers to three digits."""
    cells = [[_figure(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]
    print(f"\n{title}\n\n{tabulate(cells, headers, 'github', disable_numparse=True)}", flush=True)


def _figure(value):
    return f"{float(f'{value:.3g}'):,g}"
