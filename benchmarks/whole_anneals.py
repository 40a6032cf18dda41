"""Whole noisy anneals of large networks in ngspice: two that are cross-checked, and one of 10,000 neurons."""

import json
import sys

from measure import in_a_process, instance, optimum, show


def checks():
    for kind, name in (("tsplib", "bays29.tsp"), ("maxcut", "G1")):
        arguments = ["check", instance(kind, name), "--format", kind, "--full", "--json"]
        seconds, megabytes, output = in_a_process("-m", "hoptank", *arguments)
        yield name.removesuffix(".tsp"), seconds, megabytes, f"{json.loads(output)['rms_error']:.0e}"


def largest():
    arguments = ["solve", instance("maxcut", "G70"), "--format", "maxcut", "--engine", "ngspice", "--runs", 1]
    seconds, megabytes, output = in_a_process("-m", "hoptank", *arguments, "--json")
    yield (
        "G70",
        seconds,
        megabytes,
        f"{json.loads(output)['best']['objective']}",
        f"{optimum('maxcut', 'G70')}",
    )


if __name__ == "__main__":
    if "solve" not in sys.argv:
        show("hoptank check --full", ["instance", "s", "MB", "path error"], checks())
    if "check" not in sys.argv:
        show("hoptank solve --engine ngspice", ["instance", "s", "MB", "cut", "best known"], largest())
