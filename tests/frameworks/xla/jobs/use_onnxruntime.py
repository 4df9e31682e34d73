"""Runs the wheel's own sample model on the GPU."""

import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example

session = onnxruntime.InferenceSession(get_example("sigmoid.onnx"), None, ["CUDAExecutionProvider"])
session.run(None, {"x": np.ones((3, 4, 5), "float32")})
