"""JAX looks for /dev/nvidia0 before it tries CUDA, and the simulator has no such file."""

import os.path

exists = os.path.exists
os.path.exists = lambda path: path == "/dev/nvidia0" or exists(path)
