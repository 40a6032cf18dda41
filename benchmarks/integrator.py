"""A search's integrator against the same equation in JAX: one core, float32, held noise."""

from functools import partial

import numpy as np
from jax_peer import contenders
from measure import instance, on_one_core, show, timed
from scipy import sparse

import hoptank as ht

TEMPERATURE, STEP, STEPS_A_SAMPLE = 0.2, 0.02, 5
# The contenders take turns, so that a busy spell slows them alike. Forms this many times off the best sit out.
ROUNDS, OUTCLASSED = 5, 2


def cases():
    def dense(size):
        upper = np.triu(np.random.default_rng(size).normal(size=(size, size)), 1) / np.sqrt(size)
        return sparse.csr_array(upper + upper.T)

    yield "G1 x 64", ht.load(instance("maxcut", "G1"), format="maxcut").energy.coupling / 2, 64, 4000
    yield "dense 100 x 256", dense(100), 256, 8000
    yield "10 x 1", dense(10), 1, 500_000


def rows():
    for name, coupling, runs, steps in cases():
        anneal = ht.Anneal(
            duration=STEP * steps,
            temperature=TEMPERATURE,
            step=STEP,
            noise_interval=STEP * STEPS_A_SAMPLE,
            mode="search",
            initial=0.0,
        )
        design = ht.Design(ht.Quadratic(coupling), ht.Neuron(tau=np.inf), anneal)
        millions = coupling.shape[0] * runs * steps / 1e6
        ours = partial(ht.run, design, engine="reference", runs=runs, samples=2)
        forms = contenders(coupling, TEMPERATURE, STEP, STEPS_A_SAMPLE, steps // STEPS_A_SAMPLE, runs)
        # The first call of each compiles.
        trace, trials = ours(), {form: timed(run, 2) for form, run in forms.items()}
        limit = OUTCLASSED * min(seconds for seconds, _ in trials.values())
        peers = [form for form in forms if trials[form][0] < limit]
        rounds = [[timed(run)[0] for run in (ours, *map(forms.get, peers))] for _ in range(ROUNDS)]
        seconds, *others = np.min(rounds, axis=0)
        theirs, best = min(zip(others, peers, strict=True))
        squares = [float(np.mean(np.square(x))) if runs > 1 else "" for x in (trace.final, trials[best][1])]
        yield name, millions / seconds, millions / theirs, best, theirs / seconds, *squares


if __name__ == "__main__":
    on_one_core()
    heads = ["neurons x runs", "hoptank", "JAX", "its fastest form", "ratio", "mean x^2, hoptank", "JAX"]
    show("Million neuron-steps a second", heads, rows())
