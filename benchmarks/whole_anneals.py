"""Whole noisy anneals of large networks in ngspice: two that are cross-checked, and one of 10,000 neurons."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil
from measure import in_a_process, instance, optimum, show

SECONDS_A_READING = 3


def command(*arguments):
    """A command's seconds, the peak megabytes of all its processes together, and its result."""
    peak = 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(in_a_process, "-m", "hoptank", *arguments, "--json")
        while not wait([running], SECONDS_A_READING).done:
            # The proportional set size counts a page once, however many processes share it.
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_full_info().pss for each in psutil.Process().children(True)))
    seconds, _, output = running.result()
    return seconds, peak / 2**20, json.loads(output)


def checks():
    for kind, name in (("tsplib", "bays29.tsp"), ("maxcut", "G1")):
        *cost, verdict = command("check", instance(kind, name), "--format", kind, "--full")
        yield name.removesuffix(".tsp"), *cost, f"{verdict['rms_error']:.0e}"


def largest():
    options = "--format", "maxcut", "--engine", "ngspice", "--runs", 1
    *cost, solution = command("solve", instance("maxcut", "G70"), *options)
    yield "G70", *cost, f"{solution['best']['objective']:g}", f"{optimum('maxcut', 'G70'):g}"


if __name__ == "__main__":
    if "solve" not in sys.argv:
        show("hoptank check --full", ["instance", "s", "MB", "path error"], checks())
    if "check" not in sys.argv:
        show("hoptank solve --engine ngspice", ["instance", "s", "MB", "cut", "best known"], largest())
