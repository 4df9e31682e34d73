"""Makes and drops tensors on each place named, then prints Paddle's own Reserved figures."""

import ctypes
import json
import os
import sys

import numpy as np
import paddle
from paddle.base import core


def make(place, size):
    return paddle.to_tensor(np.ones(size, "uint8"), place=place)  # make


def reserved(index):
    return {
        "current": core.device_memory_stat_current_value("Reserved", index),
        "peak": core.device_memory_stat_peak_value("Reserved", index),
    }


kept, figures = [], {}
for name in sys.argv[1:]:
    kind, index = name.split(":")
    place = paddle.CustomPlace(kind, int(index))
    kept.append(make(place, 3_000_001 + int(index) * 70_000))
    dropped = [make(place, size) for size in (100, 5 << 20, 9_000_000)]
    del dropped
    if os.environ.get("EMPTY_CACHE"):
        paddle.device.set_device(name)
        paddle.device.empty_cache()
    kept.append(make(place, 1 << 20))
    figures[name] = reserved(int(index))
print(json.dumps(figures), flush=True)
for tensor in kept:  # still there when the report is written
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(tensor))
