"""Plants one fault, named by the first argument, on the line that is marked with its name."""

import contextlib
import ctypes
import sys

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
