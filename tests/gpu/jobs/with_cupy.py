"""Computes with CuPy's arrays, and then shows its pool's figures."""

import cupy
from moments import show

arrays = [cupy.ones((size, size), dtype="float32") for size in (100, 1000, 3000)]
sums = [float((array @ array).sum()) for array in arrays]
show(total_bytes=cupy.get_default_memory_pool().total_bytes())
