"""Serves jitted training steps of a network of twelve layers, with momentum."""

import jax
import jax.numpy as jnp
from slices import serve

weights = [(jnp.ones((512, 512)), jnp.ones(512)) for _ in range(12)]
state = weights, jax.tree.map(jnp.zeros_like, weights)
batch = jnp.ones((256, 512))


def loss(layers, values):
    for matrix, bias in layers:
        values = jnp.tanh(values @ matrix + bias)
    return values.mean()


@jax.jit
def step(layers, momenta, values):
    momenta = jax.tree.map(lambda m, g: 0.9 * m + g, momenta, jax.grad(loss)(layers, values))
    return jax.tree.map(lambda w, m: w - 0.1 * m, layers, momenta), momenta


def loop(count):
    global state
    for _ in range(count):
        state = step(*state, batch)
    jax.block_until_ready(state)


serve(step=loop)
