"""Serves training steps of a network of twelve layers, as a tf.function, with momentum."""

import tensorflow as tf
from slices import serve

model = tf.keras.Sequential([tf.keras.layers.Dense(512, activation="tanh") for _ in range(12)])
optimizer = tf.keras.optimizers.SGD(momentum=0.9)
batch = tf.ones((256, 512))


@tf.function
def step(values):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(values))
    optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)


def loop(count):
    for _ in range(count):
        step(batch)


serve(step=loop)
