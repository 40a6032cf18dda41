"""A search's equation, with its noise held, written by hand for JAX.

One form is hoptank's own step, as a jitted scan. The other is diffrax's Euler step, which does less.
"""

import diffrax
import jax
import jax.numpy as jnp
from jax.experimental import sparse as jax_sparse


def _products(coupling):
    """Each way that JAX has to multiply by the coupling. The benchmark keeps the fastest."""
    dense = jnp.asarray(coupling.toarray(), jnp.float32)
    yield "dense", lambda x: dense @ x
    if coupling.nnz < 0.2 * coupling.shape[0] ** 2:
        rows = jax_sparse.BCSR.from_scipy_sparse(coupling.astype("float32"))
        yield "sparse", lambda x: rows @ x


def contenders(coupling, temperature, step, steps_a_sample, samples, runs):
    """Functions that each run the whole ensemble and return its final x, by name."""
    start = jnp.zeros((coupling.shape[0], runs), jnp.float32)
    interval = step * steps_a_sample

    def held(key):
        return (2 * temperature / interval) ** 0.5 * jax.random.normal(key, start.shape)

    def move(up, down, force, noise, h):
        shift, turn, drift = h / 4 * force, h / 4 * noise, h / 2 * temperature
        share = (drift + drift**2) / (1 + drift + drift**2)
        up, down = up + shift * up, down - shift * down
        up, down = up + turn * down, down - turn * up
        up, down = up * up + share * down * down, down * down + share * up * up
        scale, mean = 1 / (up + down), jnp.sqrt(up * down)
        up, down = up + mean, down + mean
        up, down = up + turn * down, down - turn * up
        return up + shift * up, down - shift * down, scale

    def outputs(up, down, *_):
        return (up + down) * (up - down) / (up * up + down * down)

    def scan(product):
        def sample(state, key):
            noise = held(key)

            def advance(_, state):
                up, down, force = state
                force = product(outputs(*move(up, down, force, noise, step / 2)))
                up, down, scale = move(up, down, force, noise, step)
                return jnp.abs(up * scale), jnp.abs(down * scale), force

            return jax.lax.fori_loop(0, steps_a_sample, advance, state), None

        first = (start + 0.5, start + 0.5, start)
        return jax.jit(lambda key: outputs(*jax.lax.scan(sample, first, jax.random.split(key, samples))[0]))

    def library(product):
        def slope(t, angle, noise):
            pull = jnp.clip(temperature * jnp.tan(angle), -1 / step, 1 / step)
            return jnp.cos(angle) * product(jnp.sin(angle)) + noise - pull

        def sample(angle, key):
            settings = {"args": held(key), "max_steps": None, "adjoint": diffrax.ForwardMode()}
            term = diffrax.ODETerm(slope)
            return diffrax.diffeqsolve(term, diffrax.Euler(), 0, interval, step, angle, **settings).ys[
                0
            ], None

        return jax.jit(lambda key: jnp.sin(jax.lax.scan(sample, start, jax.random.split(key, samples))[0]))

    def waited_for(run):
        return lambda: run(jax.random.key(0)).block_until_ready()

    return {
        f"{name}, {layout}": waited_for(method(product))
        for layout, product in _products(coupling)
        for name, method in (("scan", scan), ("diffrax", library))
    }
