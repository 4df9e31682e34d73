"""Serves steps of two matrix products, which is all that runs on the simulator."""

from mindspore import runtime, set_device
from slices import serve
from use_mindspore import generator

set_device("GPU")
step = generator()


def loop(count):
    for _ in range(count):
        step()
    runtime.synchronize()


serve(step=loop)
