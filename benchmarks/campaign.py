"""Check random circuits with default settings: as written, retyped, on imperfect boards, and with one wrong part."""

import argparse
import sys
import time
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from faults import CAN_START_LATE, KINDS, planted, random_error, retyped
from random_circuits import random_board, random_design
from tabulate import tabulate

import hoptank as ht

AMPLIFIERS = ("ideal", "opamp", "bjt")
LEAST_ERROR, MOST_ERROR = 0.002, 0.5
#: For each kind of right circuit, its design and any edited deck, from a seed.
RIGHT = {
    "written": lambda seed: (random_design(seed), None),
    "retyped": lambda seed: (design := random_design(seed), retyped(ht.netlist(design, seed=seed))),
    "boards": lambda seed: (random_board(seed), None),
}


def checked(design, deck, seed, loop="auto"):
    """How a check ends, in a word, and its verdict or its error."""
    try:
        verdict = ht.check(design, netlist=deck, seed=seed, loop=loop)
    except ht.InputError as error:
        return "refused", error
    except ht.SimulatorError as error:
        return "died", error
    return "passed" if verdict.passed else "failed", verdict


def right_outcome(kind, seed, loop="auto"):
    """How a right circuit's check ends, in a word and in a sentence, and its RMS error."""
    warnings.simplefilter("ignore", ht.DesignNote)
    word, verdict = checked(*RIGHT[kind](seed), seed, loop)
    return word, getattr(verdict, "sentence", str(verdict)), getattr(verdict, "rms_error", None)


def faulty_outcome(seed, amplifier, late):
    """The kind of fault that was planted, whether the check blamed a part, and whether only the right one.

    Half of the faults are of the least size. A late one sets in at a random time in the last tenth of the run.
    """
    warnings.simplefilter("ignore", ht.DesignNote)
    design, generator = random_design(seed, amplifier), np.random.default_rng([seed, 2])
    deck, onset = ht.netlist(design, seed=seed), generator.uniform(0.9, 1) if late else None
    error = random_error(generator, LEAST_ERROR, generator.choice([LEAST_ERROR, MOST_ERROR]))
    for kind in generator.permutation(list(CAN_START_LATE if late else KINDS)).tolist():
        if fault := planted(deck, kind, error, generator, onset):
            word, verdict = checked(design, fault.deck, seed)
            blamed = {each.part.partition(":")[0] for each in getattr(verdict, "faults", ())}
            if blamed != {fault.part}:
                print(
                    f"seed {seed}, {amplifier}: {fault.part} is {error:+.2%} off, {word}: {sorted(blamed)[:5]}",
                    flush=True,
                )
            return kind, bool(blamed), blamed == {fault.part}
    raise AssertionError("every circuit has a bias or a formula")


def right(pool, kind, seeds, loop):
    words, errors = Counter(), []
    for seed, (word, detail, error) in zip(
        seeds, pool.map(partial(right_outcome, kind, loop=loop), seeds), strict=True
    ):
        words[word] += 1
        errors += [] if error is None else [error]
        if word != "passed":
            print(f"seed {seed} {word}: {detail}", flush=True)
    ends = ("passed", "failed", "refused", "died")
    row = [kind, len(seeds), *(words[end] for end in ends), *np.quantile(errors, [0.5, 0.99, 1])]
    print(
        tabulate(
            [row], ["decks", "circuits", *ends, "median RMS", "99th percentile", "worst"], "github", ".1e"
        ),
        flush=True,
    )
    return words["passed"] == len(seeds)


def faulty(pool, seeds):
    """The seeds take the amplifiers in turn, and every fourth has a late fault."""
    amplifiers, late = [AMPLIFIERS[seed % 3] for seed in seeds], [seed % 4 == 3 for seed in seeds]
    cells = defaultdict(list)
    outcomes = pool.map(faulty_outcome, seeds, amplifiers, late)
    for amplifier, is_late, (kind, *found) in zip(amplifiers, late, outcomes, strict=True):
        for row in ("any, in the last tenth" if is_late else kind, "all"):
            cells[row, amplifier].append(found)
    rows = [
        [
            row,
            *(
                "{}, {}, {}".format(
                    len(found := cells[row, each]), *np.reshape(found, (-1, 2)).sum(axis=0).astype(int)
                )
                for each in AMPLIFIERS
            ),
        ]
        for row in (*KINDS, "any, in the last tenth", "all")
    ]
    print(tabulate(rows, ["planted, caught, named", *AMPLIFIERS], "github"), flush=True)
    return all(caught for each in AMPLIFIERS for caught, _ in cells["all", each])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--circuits", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--only", choices=(*RIGHT, "faulty"))
    parser.add_argument("--loop", default="auto", help="for the right circuits")
    parser.add_argument("--jobs", type=int, help="default: one a core")
    args, began = parser.parse_args(), time.perf_counter()
    chosen = range(args.first, args.first + args.circuits)
    with ProcessPoolExecutor(args.jobs) as workers:
        sound = [
            faulty(workers, chosen) if part == "faulty" else right(workers, part, chosen, args.loop)
            for part in ([args.only] if args.only else [*RIGHT, "faulty"])
        ]
    print(f"{time.perf_counter() - began:.0f} s")
    sys.exit(0 if all(sound) else 1)
