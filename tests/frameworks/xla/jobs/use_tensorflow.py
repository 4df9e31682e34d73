"""Runs one case in TensorFlow, then prints its own figures for each device and ends at once."""

import ctypes
import json
import os
import sys

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context

WIDTH, BATCH = 512, 4096

# Otherwise a failure waits ten seconds for other threads' frees.
config = tf.compat.v1.ConfigProto()
config.gpu_options.experimental.disallow_retry_on_allocation_failure = True
context.context()._config = config
GPUS = tf.config.list_physical_devices("GPU")
if len(sys.argv) > 2:
    limit = tf.config.LogicalDeviceConfiguration(memory_limit=int(sys.argv[2]))
    tf.config.set_logical_device_configuration(GPUS[0], [limit])


@tf.function
def train_step(weights, inputs):
    with tf.GradientTape() as tape:
        for layer in weights:
            inputs = tf.tanh(inputs @ layer)
        loss = tf.reduce_mean(inputs)
    for layer, gradient in zip(weights, tape.gradient(loss, weights)):
        layer.assign_sub(0.1 * gradient)
    return inputs, loss


def model(batch=BATCH):
    weights = [tf.Variable(tf.ones((WIDTH, WIDTH))) for _ in range(3)]  # weights
    return weights, tf.ones((batch, WIDTH))  # inputs


def train(steps=40, keep=lambda outputs: None):
    models = []
    for index in range(len(GPUS)):
        with tf.device(f"GPU:{index}"):
            models.append(model(BATCH >> index))
            for _ in range(steps):
                keep(train_step(*models[-1]))  # step
    return models


def leak(steps=40):
    history = []
    return train(steps, history.append), history


def leak_until_full():
    leak(100_000)


def large_batch():
    train_step(*model(BATCH * 12))  # large batch


def deep_pass(batches=(1 << 15,)):
    network = tf.keras.Sequential([tf.keras.layers.Dense(WIDTH, "relu") for _ in range(48)])
    for batch in batches:
        with tf.GradientTape():
            network(tf.ones((batch, WIDTH)))  # deep pass


def later_deep_pass():
    deep_pass((64, 64, 1 << 15))


def beside_another_library():
    model()
    driver = ctypes.CDLL("libcuda.so.1")
    context = ctypes.c_void_p()
    assert not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not driver.cuCtxSetCurrent(context)
    size = ctypes.c_size_t(4 << 30)
    sys.exit(bool(driver.cuMemAlloc_v2(ctypes.byref(context), size)))  # beside


def fit():
    layers = [tf.keras.layers.Dense(WIDTH, activation="tanh") for _ in range(3)]
    network = tf.keras.Sequential([tf.keras.Input((WIDTH,)), *layers])
    network.compile("adam", "mse")
    data = np.ones((BATCH, WIDTH), "float32")
    network.fit(data, data, batch_size=256, epochs=3, verbose=0)  # fit
    return network


kept = globals()[sys.argv[1]]()
tf.test.experimental.sync_devices()
devices = [tf.config.experimental.get_memory_info(f"GPU:{index}") for index in range(len(GPUS))]
print(json.dumps({"devices": devices}), flush=True)
os._exit(0)
