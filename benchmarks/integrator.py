"""A search's integrator against the same equation in JAX: one core, float32, held noise."""

import numpy as np
from jax_peer import contenders
from measure import instance, on_one_core, show, timed
from scipy import sparse

import hoptank as ht

TEMPERATURE, STEP, STEPS_A_SAMPLE = 0.2, 0.02, 5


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
        # The first of the repeats compiles.
        seconds, trace = timed(lambda d=design, k=runs: ht.run(d, engine="reference", runs=k, samples=2), 3)
        forms = contenders(coupling, TEMPERATURE, STEP, STEPS_A_SAMPLE, steps // STEPS_A_SAMPLE, runs)
        peers = {peer: timed(run, 2) for peer, run in forms.items()}
        best = min(peers, key=lambda peer: peers[peer][0])
        theirs, final = peers[best]
        squares = [float(np.mean(np.square(x))) if runs > 1 else "" for x in (trace.final, final)]
        yield name, millions / seconds, millions / theirs, best, theirs / seconds, *squares


if __name__ == "__main__":
    on_one_core()
    heads = ["neurons x runs", "hoptank", "JAX", "its fastest form", "ratio", "mean x^2, hoptank", "JAX"]
    show("Million neuron-steps a second", heads, rows())
