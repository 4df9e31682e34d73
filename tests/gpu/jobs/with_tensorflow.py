"""Trains a convolution net in Keras, and then shows TensorFlow's own figures."""

import numpy as np
import tensorflow as tf
from moments import need, show

need(tf.config.list_physical_devices("GPU"), "TensorFlow finds no GPU")
model = tf.keras.Sequential([tf.keras.layers.Conv2D(16, 3, padding="same") for _ in range(3)])
model.compile("adam", "mse")
images = np.ones((256, 32, 32, 16), "float32")
model.fit(images, images, verbose=0)
tf.test.experimental.sync_devices()
show(**tf.config.experimental.get_memory_info("GPU:0"))
