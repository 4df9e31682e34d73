"""usage: train_paddle.py CASE ARGUMENT...; it ends by printing Paddle's own Allocated figures."""

import ctypes
import json
import sys

import numpy as np
import paddle
from paddle.base import core

MiB = 1 << 20
kept = []


def make(size):
    return paddle.to_tensor(np.ones(size, "uint8"))  # make


def trainer(place, width=512):
    """The plug-in has no kernels, so Paddle computes on the host and copies each result back."""
    kind, ordinal = place.split(":")
    paddle.set_device(paddle.CustomPlace(kind, int(ordinal)))
    layers = paddle.nn.Linear(256, width), paddle.nn.ReLU(), paddle.nn.Linear(width, 10)
    model = paddle.nn.Sequential(*layers)
    optimizer = paddle.optimizer.Adam(parameters=model.parameters())
    batch = np.ones((64, 256), "float32")

    def step():
        model(paddle.to_tensor(batch)).square().mean().backward()  # forward
        optimizer.step()
        optimizer.clear_grad()

    kept.append(step)
    return step


def train(*places):
    for place in places:
        step = trainer(place)
        for _ in range(30):
            step()


def leak(place):
    step = trainer(place)
    for _ in range(100):
        step()
        kept.append(make(2 * MiB))  # leak


def fail(*sizes):
    """Keeps that many MiB, or drops the latest tensor for a 0, until an error is raised."""
    paddle.set_device("alpha:0")
    try:
        for size in map(int, sizes):
            kept.append(make(size * MiB)) if size else kept.pop()  # fail
    except (MemoryError, OSError) as error:
        print(type(error).__name__)


def fragment():
    """A small tensor settles in the chunk of a large one that has gone."""
    paddle.set_device("alpha:0")
    make(50 * MiB)
    kept.append(paddle.to_tensor(np.ones(2 * MiB, "uint8")))
    fail(55)


def profile(place):
    step = trainer(place)
    with paddle.profiler.Profiler(
        targets=[paddle.profiler.ProfilerTarget.CPU],
        profile_memory=True,
        on_trace_ready=lambda profiler: profiler.export("profile.json"),
    ):
        step()
    with open("profile.json") as file:
        events = [each for each in json.load(file)["traceEvents"] if each.get("name") == "[memory]"]
    print(sorted((event["cat"], event["args"]["increase_bytes"]) for event in events))


def use_places(library, *places):
    """Each place is its kind's number and an ordinal."""
    library = ctypes.CDLL(library)
    library.open_pool.restype = library.take.restype = ctypes.c_void_p
    library.take.argtypes = ctypes.c_void_p, ctypes.c_size_t
    library.drop.argtypes = (ctypes.c_void_p,)
    for place in places:
        kind, ordinal = map(int, place.split(":"))
        pool = library.open_pool(kind, ordinal)
        sizes = 1000 + 100 * ordinal, MiB, 9 * MiB, 3 * MiB
        for tensor in [library.take(pool, size) for size in sizes][1:3]:  # take
            library.drop(tensor)


def allocated(ordinal):
    return {
        "current": core.device_memory_stat_current_value("Allocated", ordinal),
        "peak": core.device_memory_stat_peak_value("Allocated", ordinal),
    }


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps([allocated(0), allocated(1)]), flush=True)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))  # still there when the report is written
