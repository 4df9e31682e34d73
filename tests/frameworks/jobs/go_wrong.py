"""Plants one fault, named by the first argument, on the line that is marked with its name."""

import contextlib
import ctypes
import sys
import time

import torch

MiB = 1 << 20


def block(mebibytes):
    return torch.empty(mebibytes * MiB, dtype=torch.uint8, device=0)


def out_of_memory():
    held = block(10240)  # planted: held
    with contextlib.suppress(torch.OutOfMemoryError):
        torch.empty(7168 * MiB, dtype=torch.uint8, device=0)  # planted: out_of_memory
    print("went on", file=sys.stderr, flush=True)
    return held


def recovers():
    block(10240)
    block(12288)


def asserts_on_nvml():
    held = block(10240)
    try:
        torch.empty(7168 * MiB, dtype=torch.uint8, device=0)  # planted: asserts_on_nvml
    except RuntimeError as error:
        print(error)
    block(20)
    time.sleep(3)  # for the alert
    return held


def recovers_beside_a_tensor():
    held = block(1)
    torch.cuda.mem_get_info()
    with torch.cuda.stream(torch.cuda.Stream()):
        block(10240)
    torch.cuda.synchronize()
    return held, block(12288), torch.cuda.mem_get_info()


def halves_a_workspace(mebibytes, least):
    """As the search for a cuDNN plan does, straight at the allocator."""
    held, size = block(10240), int(mebibytes) * MiB
    while size >= int(least) * MiB:
        try:
            return torch.cuda.caching_allocator_delete(torch.cuda.caching_allocator_alloc(size))
        except torch.OutOfMemoryError:
            size //= 2
    return held, block(4096)


def halves_a_tensor():
    size = 40960
    while True:
        with contextlib.suppress(torch.OutOfMemoryError):
            return block(size)
        size //= 2


def first_tensor():
    torch.empty(MiB, dtype=torch.uint8, device=0)  # planted: first_tensor


def fragmentation():
    block(14336)
    pieces = [block(1024) for _ in range(14)]
    del pieces[::2]
    with contextlib.suppress(torch.OutOfMemoryError):
        torch.empty(3072 * MiB, dtype=torch.uint8, device=0)  # planted: fragmentation


def leak(library):
    block(1)
    assert ctypes.CDLL(library).keep(ctypes.c_size_t(8 * MiB)) == 0  # planted: leak


def bypass(library, name="operator_with_scratch"):
    operator = ctypes.CDLL(library)[name]
    for _ in range(200):
        block(1)
        assert operator(ctypes.c_size_t(4 * MiB)) == 0  # planted: bypass


globals()[sys.argv[1]](*sys.argv[2:])
