"""Experiments on a driver, one to a process: `probe.py EXPERIMENT ARGUMENT...` prints JSON."""

import ctypes
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_uint64, c_void_p

MiB = 1 << 20


def look_ups(path, *symbols):
    """For each symbol, the [version, flags] for which cuGetProcAddress gives it."""
    driver = ctypes.CDLL(path)
    found = {}
    for symbol in symbols:
        name, found[symbol] = symbol.partition("_")[0].encode(), []
        address = ctypes.cast(getattr(driver, symbol), c_void_p).value
        for flags in (0, 2):
            for version in range(2000, 13021, 10):
                function = c_void_p()
                driver.cuGetProcAddress_v2(name, byref(function), version, c_uint64(flags), None)
                if function.value == address:
                    found[symbol].append([version, flags])
    return found


def start():
    driver, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
    assert driver.cuInit(0) == driver.cuCtxCreate_v2(byref(context), 0, 0) == 0
    return driver


def allocate(driver, address=None):
    return driver.cuMemAlloc_v2(byref(address or c_void_p()), c_size_t(MiB))


def no_context():
    driver = start()
    driver.cuCtxSetCurrent(None)
    return [allocate(driver)]


def double_free():
    driver, address = start(), c_void_p(1)
    return [allocate(driver, address), driver.cuMemFree_v2(address), driver.cuMemFree_v2(address)]


def allocation_in_capture():
    driver, stream = start(), c_void_p()
    driver.cuStreamCreate(byref(stream), 1)
    began = driver.cuStreamBeginCapture_v2(stream, 0)
    return [began, allocate(driver), driver.cuStreamEndCapture(stream, byref(c_void_p()))]


def query_in_capture(name, mode):
    driver, stream, pool, answer = start(), c_void_p(), c_void_p(), byref(c_uint64())
    driver.cuStreamCreate(byref(stream), 1)
    driver.cuDeviceGetMemPool(byref(pool), 0)
    subject = {"cuDeviceGetGraphMemAttribute": (0, 2), "cuMemPoolGetAttribute": (pool, 5)}
    assert driver.cuStreamBeginCapture_v2(stream, 0) == 0
    if mode == "relaxed":
        assert driver.cuThreadExchangeStreamCaptureMode(byref(ctypes.c_int(2))) == 0
    code = getattr(driver, name)(*subject.get(name, [stream]), answer)
    return [code, driver.cuStreamEndCapture(stream, byref(c_void_p()))]


def forked_child():
    driver = start()
    if os.fork() == 0:
        os._exit(allocate(driver))
    return [os.waitstatus_to_exitcode(os.wait()[1]), allocate(driver)]


def compiled_kernel():
    """What Triton asks as it loads a kernel."""
    driver, module, function = start(), c_void_p(), c_void_p()
    threads, size, printf_buffer = ctypes.c_int(), c_size_t(), 1
    missing = driver.cuModuleLoad(byref(module), b"no such file")
    assert driver.cuModuleLoad(byref(module), __file__.encode()) == 0
    assert driver.cuModuleGetFunction(byref(function), module, b"kernel") == 0
    assert driver.cuFuncGetAttribute(byref(threads), 0, function) == 0
    assert driver.cuCtxSetLimit(printf_buffer, c_size_t(MiB)) == 0
    assert driver.cuCtxGetLimit(byref(size), printf_buffer) == 0
    return [missing, threads.value, size.value, driver.cuFuncSetAttribute(None, 8, 0)]


def host_function():
    """It sees the copies before it, and may wait for a thread that calls the driver."""
    driver, first, second, seen = start(), c_void_p(1), c_void_p(1), []
    text, size = ctypes.c_buffer(4), c_size_t(4)

    @ctypes.CFUNCTYPE(None, c_void_p)
    def function(_):
        with ThreadPoolExecutor() as pool:
            seen.extend([text.value.decode(), pool.submit(driver.cuInit, 0).result()])

    assert allocate(driver, first) == allocate(driver, second) == 0
    assert driver.cuMemcpyHtoDAsync_v2(first, b"abc", size, None) == 0
    assert driver.cuMemcpyDtoDAsync_v2(second, first, size, None) == 0
    assert driver.cuMemcpyDtoHAsync_v2(text, second, size, None) == 0
    assert driver.cuLaunchHostFunc(None, function, None) == 0
    return seen


def listed_devices():
    nvml, device, name = ctypes.CDLL("libnvidia-ml.so.1"), c_void_p(), ctypes.c_buffer(64)
    count, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    assert nvml.nvmlInitWithFlags(0) == nvml.nvmlDeviceGetCount_v2(byref(count)) == 0
    assert nvml.nvmlDeviceGetHandleByIndex_v2(count.value - 1, byref(device)) == 0
    assert nvml.nvmlDeviceGetName(device, name, len(name)) == 0
    assert nvml.nvmlDeviceGetCudaComputeCapability(device, byref(major), byref(minor)) == 0
    beyond = nvml.nvmlDeviceGetHandleByIndex_v2(count, byref(device))
    return [count.value, name.value.decode(), major.value, minor.value, beyond]


def destroyed_pool():
    driver, pool = start(), c_void_p()
    pinned_on_device_0 = (ctypes.c_int * 22)(1, 0, 1, 0)
    assert driver.cuMemPoolCreate(byref(pool), pinned_on_device_0) == 0
    assert driver.cuMemPoolDestroy(pool) == 0
    return [driver.cuMemPoolTrimTo(pool, c_size_t(0))]


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
