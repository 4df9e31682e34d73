"""Stands for a user's job: 6 MiB on the simulator, in a scope if the module is installed."""

import contextlib
import ctypes

try:
    from memtrack import scope
except ImportError:
    scope = contextlib.nullcontext

driver, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0
with scope("forward"):
    assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(6 << 20)) == 0
