"""Multiplies matrices in MindSpore, and then shows its own figures."""

import mindspore
from mindspore import ops, runtime
from moments import show

mindspore.set_device("GPU")
matrix = ops.ones((2048, 2048))
for _ in range(12):
    matrix = ops.tanh(matrix @ matrix)
runtime.synchronize()
show(current=runtime.memory_allocated(), peak=runtime.max_memory_allocated())
