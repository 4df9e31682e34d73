"""Runs one case in JAX, then prints its own figures for each device and ends at once."""

import json
import os
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

MiB = 1 << 20
WIDTH, BATCH = 512, 4096


def loss(weights, inputs):
    for layer in weights:
        inputs = jnp.tanh(inputs @ layer)
    return inputs.mean()


@jax.jit
def train_step(weights, inputs):
    value, gradients = jax.value_and_grad(loss)(weights, inputs)
    return [w - 0.1 * g for w, g in zip(weights, gradients)], value


@jax.jit
def predict(weights, inputs):
    return inputs @ weights[0]


def place(shape, *axes):
    sharding = NamedSharding(Mesh(np.array(jax.devices()), ["batch"]), PartitionSpec(*axes))
    return jax.device_put(np.ones(shape, "float32"), sharding)  # place


def model():
    return [place((WIDTH, WIDTH)) for _ in range(3)], place((BATCH, WIDTH), "batch")


def train(steps=40, keep=lambda outputs: None):
    weights, inputs = model()
    for _ in range(steps):
        weights, value = train_step(weights, inputs)  # step
        keep(predict(weights, inputs))  # predict
        value.block_until_ready()
    memory = train_step.lower(weights, inputs).compile().memory_analysis()
    figures["temporary"] = memory.temp_size_in_bytes
    return weights, inputs


def leak(steps=40):
    history = []
    return train(steps, history.append), history


def build_and_keep():
    """The function has a scalar result too, and the loop does nothing else."""
    summarise, (_, inputs) = jax.jit(lambda x: (jnp.tanh(x), x.mean())), model()
    history = []
    for _ in range(40):
        history.append(summarise(inputs))  # keep
    return history


def train_eagerly():
    weights = [jnp.ones((2048, 2048)) for _ in range(24)]
    for _ in range(2):
        gradients = jax.grad(loss)(weights, jnp.ones((64, 2048)))
        weights = [w - g for w, g in zip(weights, gradients)]


def leak_until_full():
    leak(100_000)


def large_batch():
    weights, _ = model()
    train_step(weights, jnp.ones((BATCH * 16, WIDTH)))[1].block_until_ready()  # large batch


def read_late():
    """Newer releases raise the error only when a result is read."""
    weights, inputs = model()
    for size in [BATCH * 16] + [BATCH] * 50:
        inputs = place((size, WIDTH))
        weights, value = train_step(weights, inputs)  # read late
    value.item()


def init_layers():
    for _ in range(100):
        layer = jax.random.normal(jax.random.key(0), (2048, 2048)) * 0.02
        yield layer.block_until_ready()


def large_model():
    return list(init_layers())  # large model


def same_sizes():
    """The output has the size of the temporary block."""
    twice = jax.jit(lambda x: jnp.tanh(x @ x) @ x)
    square = place((WIDTH, WIDTH))
    figures["temporary"] = twice.lower(square).compile().memory_analysis().temp_size_in_bytes
    return square, twice(square)


def first_request():
    huge = np.zeros(1 << 30, "uint8")
    jax.device_put(huge, jax.devices()[-1]).block_until_ready()  # first request


def fragment():
    pieces = [jnp.ones(8 * MiB, "uint8") for _ in range(int(sys.argv[2]) // 8 - 1)]
    jax.block_until_ready(pieces)
    del pieces[::2]
    return jnp.ones(24 * MiB, "uint8").block_until_ready()  # fragment


figures = {}
kept = globals()[sys.argv[1]]()
jax.block_until_ready(kept)
figures["devices"] = [device.memory_stats() for device in jax.devices()]
print(json.dumps(figures), flush=True)
os._exit(0)
