"""The simulated driver, through ctypes. Sizes are in MiB."""

import ctypes
import functools

MiB = 1 << 20


@functools.cache
def driver():
    library = ctypes.CDLL("libcuda.so.1")
    assert library.cuInit(0) == 0
    return library


def use_device(index):
    context = ctypes.c_void_p()
    assert driver().cuDevicePrimaryCtxRetain(ctypes.byref(context), index) == 0
    assert driver().cuCtxSetCurrent(context) == 0


def allocate(size, device=0):
    use_device(device)
    address = ctypes.c_uint64()
    assert driver().cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size * MiB)) == 0
    return address


def free(address):
    assert driver().cuMemFree_v2(address) == 0
