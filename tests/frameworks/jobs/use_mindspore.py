"""usage: use_mindspore.py CASE; it ends by printing MindSpore's own figures, and is reported then.

Its own kernels have NVIDIA's runtime linked in and cannot run here, so it only multiplies matrices.
"""

import ctypes
import json
import os
import sys

import mindspore
import numpy as np
from mindspore import ops, runtime

MiB = 1 << 20
kept = []


def make(*shape):
    return mindspore.Tensor(np.zeros(shape, "float32")).move_to("GPU")  # make


def generator(length=2048):
    up, down = make(256, 1024), make(1024, 256)
    multiply = ops.MatMul()
    kept.append(make(length, 256))

    def step():
        kept[-1] = multiply(multiply(kept[-1], up), down)  # step

    kept.insert(0, step)
    return step


def generate():
    step = generator()
    for _ in range(100):
        step()


def leak():
    runtime.launch_blocking()
    step = generator()
    for _ in range(100):
        step()
        kept.append(kept[-1])


def fail():
    runtime.launch_blocking()
    kept.extend([make(1 << 17, 1), make(1, 1 << 17)])
    try:
        ops.MatMul()(*kept)  # fail
    except RuntimeError:
        print("raised")


def start_with_blocks():
    runtime.set_memory(init_size="1GB")
    generate()


def vector(*words):
    items = (ctypes.c_uint64 * len(words))(*words)
    kept.append(items)
    end = ctypes.addressof(items) + ctypes.sizeof(items)
    return (ctypes.c_uint64 * 3)(ctypes.addressof(items), end, end)


class Vector(ctypes.Structure):
    _fields_ = [(name, ctypes.POINTER(ctypes.c_uint64)) for name in ("begin", "end", "capacity")]


def take_rows():
    """Calls the pool as compiled graphs do, through its own vtable and through its base's."""

    def word(address):
        return ctypes.c_int64.from_address(address).value

    def call(this, slot, result, *arguments):
        function = ctypes.CFUNCTYPE(result)(word(word(this) + 8 * slot))
        function.argtypes = [ctypes.c_void_p] * (1 + len(arguments))
        return function(this, *arguments)

    kept.append(make(1024))
    pool = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "latest_pool").value
    for this, slot in (pool, 4), (pool + word(word(pool) - 24), 5):
        row = call(this, slot, Vector, vector(MiB, 2 * MiB, 4 * MiB + 100), 0).begin
        # The first two are freed, and a part of the second is kept.
        call(pool, 6, None, vector(row[0], row[1]), vector(row[1] + 1024), vector(4096))


if __name__ == "__main__":
    mindspore.set_device("GPU")
    globals()[sys.argv[1]]()
    runtime.synchronize()
    figures = {"current": runtime.memory_allocated(), "peak": runtime.max_memory_allocated()}
    print(json.dumps(figures), flush=True)
    os._exit(0)  # MindSpore frees everything as it exits
