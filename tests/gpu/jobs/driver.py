"""Jobs that call the CUDA driver themselves, and so need no framework and no compiler."""

import ctypes
import json
import os
import platform
import sys
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

from moments import RAN_OUT, GiB, MiB, main, need, show

OUT_OF_MEMORY, ATTRIBUTE_INTEGRATED, ATTRIBUTE_GRAPH_RESERVED = 2, 18, 2
STORE_PTX = b"""
.version 7.0
.target sm_52
.address_size 64
.global .u64 table[1000000];
.visible .entry store_one(.param .u64 target) {
    .reg .u64 %address;
    ld.param.u64 %address, [target];
    st.global.u64 [table], %address;
    st.global.u32 [%address], 1;
    ret;
}
"""

cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    if code := getattr(cuda, name)(*arguments):
        raise RuntimeError(f"{name} returned {code}")


def made(name, *arguments):
    """The handle or address that a function gives through its first parameter."""
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def end_with(code):
    sys.exit(RAN_OUT if code == OUT_OF_MEMORY else f"code {code}" if code else 0)


def start():
    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))


def allocate(size):
    return made("cuMemAlloc_v2", c_size_t(size))


def free_and_total():
    free, total = c_size_t(), c_size_t()
    call("cuMemGetInfo_v2", byref(free), byref(total))
    return free.value, total.value


def launch(kernel, block):
    parameters = (c_void_p * 1)(ctypes.addressof(block))
    return cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)


def need_the_card():
    """Filling it must take nothing from another job, nor from the host."""
    start()
    free, total = free_and_total()
    need(total - free < 1.5 * GiB, "others are using the card")
    need(not made("cuDeviceGetAttribute", ATTRIBUTE_INTEGRATED, 0), "its memory is the host's")


def fill():
    """Takes all that the driver will give, and returns how much that was."""
    taken, size = 0, 16 * GiB
    while size >= 2 * MiB:
        if cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(size)):
            size //= 2
        else:
            taken += size
    return taken


def describe():
    version, name = c_int(), ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDeviceGetName", name, len(name), 0)
    call("cuDriverGetVersion", byref(version))
    found = {
        "name": name.value.decode(),
        "version": f"{version.value // 1000}.{version.value % 1000 // 10}",
        "python": platform.python_version(),
        "simulated": hasattr(cuda, "sim_kernel"),
    }
    print(json.dumps(found))


def blocks():
    start()
    for size in 64 * MiB, 256 * MiB, 128 * MiB:
        allocate(size)
    show(asked=448 * MiB)


def pages():
    start()
    allocate(2 * MiB)
    show(free=free_and_total()[0])
    for size in [MiB + 1] * 64 + [5 * MiB + 1] * 16 + [1000] * 500 + [700_000] * 30:
        allocate(size)
    show(free=free_and_total()[0])


def pooled_pairs(wait):
    """The default pool gives its memory back at each wait."""
    start()
    for _ in range(200):
        call("cuMemFreeAsync", made("cuMemAllocAsync", c_size_t(8 * MiB), None), None)
        if wait == "wait":
            call("cuStreamSynchronize", None)
    show()


def capture():
    start()
    stream, graph = made("cuStreamCreate", 1), c_void_p()
    call("cuStreamBeginCapture_v2", stream, 0)
    block = made("cuMemAllocAsync", c_size_t(32 * MiB), stream)
    call("cuMemsetD8Async", block, 0, c_size_t(32 * MiB), stream)
    call("cuMemFreeAsync", block, stream)
    call("cuStreamEndCapture", stream, byref(graph))
    call("cuGraphLaunch", made("cuGraphInstantiateWithFlags", graph, c_uint64(0)), stream)
    call("cuStreamSynchronize", stream)
    reserved = c_uint64()
    call("cuDeviceGetGraphMemAttribute", 0, ATTRIBUTE_GRAPH_RESERVED, byref(reserved))
    show(reserved=reserved.value)


def exported():
    """A descriptor keeps a handle's memory after its release."""
    start()
    pinned_descriptor_on_device_0 = (c_int * 8)(1, 1, 1, 0)
    handle, descriptor = c_uint64(), c_int()
    size = c_size_t(64 * MiB)
    code = cuda.cuMemCreate(byref(handle), size, pinned_descriptor_on_device_0, c_uint64(0))
    need(code == 0, f"the device cannot export memory (code {code})")
    call("cuMemExportToShareableHandle", byref(descriptor), handle, 1, c_uint64(0))
    call("cuMemRelease", handle)
    show(free=free_and_total()[0])
    os.close(descriptor.value)
    show(free=free_and_total()[0])


def leave_at_once():
    start()
    allocate(2 * MiB)
    sys.exit(5)


def hold_the_card():
    """Until its input is closed."""
    need_the_card()
    print(fill(), flush=True)
    sys.stdin.read()


def make_context():
    call("cuInit", 0)
    end_with(cuda.cuDevicePrimaryCtxRetain(byref(c_void_p()), 0))


def pin_too_much():
    """More than there are addresses, so that the host's memory is never at risk."""
    start()
    end_with(cuda.cuMemHostAlloc(byref(c_void_p()), c_size_t(1 << 48), 0))


def shrink_until_it_fits():
    need_the_card()
    size, refusals = 2 * free_and_total()[1], 0
    while cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(size)) == OUT_OF_MEMORY:
        size, refusals = int(size * 0.9), refusals + 1
    show(refusals=refusals)


def load_when_full():
    """A driver refuses at the load, at the look-up or at the launch, as lazy as it is."""
    need_the_card()
    block, module, kernel = allocate(2 * MiB), c_void_p(), c_void_p()
    while free_and_total()[0] >= 16 * MiB:  # with no refusal, which would be an `oom` too
        allocate(free_and_total()[0] // (4 * MiB) * 2 * MiB)
    for _ in range(100):
        if code := (
            cuda.cuModuleLoadData(byref(module), STORE_PTX)
            or cuda.cuModuleGetFunction(byref(kernel), module, b"store_one")
            or launch(kernel, block)
        ):
            end_with(code)


def store_after_free():
    start()
    kernel = made("cuModuleGetFunction", made("cuModuleLoadData", STORE_PTX), b"store_one")
    block = allocate(64 * MiB)
    for _ in "live", "freed":
        if code := launch(kernel, block) or cuda.cuCtxSynchronize():
            break
        cuda.cuMemFree_v2(block)
    need(code, "a kernel's store to freed memory does not fault here")
    print(f'{{"code": {code}, "address": {block.value}}}')


if __name__ == "__main__":
    main(
        *(describe, need_the_card, blocks, pages, pooled_pairs, capture, exported, leave_at_once),
        *(hold_the_card, make_context, pin_too_much, shrink_until_it_fits, load_when_full),
        store_after_free,
    )
