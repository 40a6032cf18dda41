"""Networks to test on, and independent solutions of them that share no code with hoptank."""

import re
import subprocess
from dataclasses import replace

import numpy as np
from scipy.integrate import cumulative_trapezoid, solve_ivp
from scipy.stats import kstest

import hoptank as ht
from hoptank.sim.ngspice.installation import find_ngspice

CONVENTIONS = [(output, tau) for output in ("bipolar", "unipolar") for tau in (1.0, np.inf)]


def random_weights(size, seed):
    generator = np.random.default_rng(seed)
    upper = np.triu(generator.normal(size=(size, size)), 1) * 1.5 / np.sqrt(size)
    return upper + upper.T, 0.3 * generator.normal(size=size)


def random_design(size, seed, output="bipolar", tau=1.0, width=1.0, **anneal):
    energy = ht.Quadratic(*random_weights(size, seed))
    return ht.Design(energy, ht.Neuron(output=output, tau=tau, width=width), ht.Anneal(**anneal))


def outputs(u, output="bipolar", width=1.0):
    return np.tanh(u / width) if output == "bipolar" else (1 + np.tanh(u / width)) / 2


def scipy_path(force, start, times, output="bipolar", tau=1.0, width=1.0):
    """x at `times` under du/dt = force(x, t) - u/tau."""
    solution = solve_ivp(
        lambda t, u: force(outputs(u, output, width), t) - u / tau,
        (0, times[-1]),
        start,
        method="LSODA",
        t_eval=times,
        rtol=1e-10,
        atol=1e-12,
        max_step=times[-1] / 200,
    )
    return outputs(solution.y.T, output, width)


def plain_ngspice(text, folder):
    """Each vector that ngspice saves from a deck, by name."""
    (folder / "deck.cir").write_text(text)
    command = [find_ngspice(), "-n", "-b", "-r", "out.raw", "deck.cir"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    head, body = (folder / "out.raw").read_bytes().split(b"Binary:\n", 1)
    names = [line.split()[1] for line in head.decode().split("\nVariables:\n")[1].splitlines()]
    return dict(zip(names, np.frombuffer(body).reshape(-1, len(names)).T, strict=True))


def edited(deck, pattern, replacement):
    text, count = re.subn(pattern, replacement, deck.text, flags=re.MULTILINE)
    assert count >= 1
    return replace(deck, text=text)


def scaled(deck, before, factor=1.0, plus=0.0):
    """The deck with the number that follows the pattern `before` changed."""
    return edited(deck, rf"^({before})([-+.\de]+)", lambda m: f"{m[1]}{float(m[2]) * factor + plus:.9g}")


def rms(error):
    return float(np.sqrt(np.mean(np.square(error))))


BIAS, TEMPERATURE = 0.2, 0.6


def sampler(coupling, output, tau, copies=1, **anneal):
    """Uncoupled copies of a small network at a fixed temperature."""
    energy = ht.Quadratic(np.kron(np.eye(copies), coupling), BIAS)
    return ht.Design(energy, ht.Neuron(output=output, tau=tau), ht.Anneal(temperature=TEMPERATURE, **anneal))


def gibbs_distance(samples, coupling, output, tau):
    """The worst KS distance of a sampler's outputs from the Gibbs law: each alone, and their sum."""
    size, low = len(coupling), -1.0 if output == "bipolar" else 0.0
    edges = np.linspace(low, 1, 1201 if size > 1 else 20001)
    axis = (edges[1:] + edges[:-1]) / 2
    leak = cumulative_trapezoid(np.arctanh((2 * axis - 1 - low) / (1 - low)), axis, initial=0) / tau
    x, leaks = (np.stack(np.meshgrid(*[each] * size), axis=-1).reshape(-1, size) for each in (axis, leak))
    energy = (leaks - (x @ np.array(coupling) / 2 + BIAS) * x).sum(axis=1)
    weights, samples = np.exp(-energy / TEMPERATURE), samples.reshape(-1, size)

    def distance(direction):
        order = np.argsort(x @ direction)
        shares = np.cumsum(weights[order]) / weights.sum()
        return kstest(samples @ direction, lambda at: np.interp(at, (x @ direction)[order], shares)).statistic

    return max(map(distance, [*np.eye(size), np.ones(size)]))
