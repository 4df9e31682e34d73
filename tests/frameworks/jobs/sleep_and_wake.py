"""Puts weights and a cache to sleep, round after round, and forgets one more tensor in each."""

import argparse
import contextlib
import ctypes
import json
import sys

import torch

MiB = 1 << 20
WEIGHTS, CACHE = 1, 2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("library")
parser.add_argument("way", choices=["preloaded", "plugged"])
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--end-asleep", action="store_true")
parser.add_argument("--tear-down", action="store_true")
parser.add_argument("--run-out", action="store_true")
options = parser.parse_args()
sleeper, pools = ctypes.CDLL(options.library), []


@contextlib.contextmanager
def region(tag):
    allocator = None
    if options.way == "plugged":
        names = ("sleeper_allocate", "sleeper_free")
        allocator = torch.cuda.CUDAPluggableAllocator(options.library, *names).allocator()
    pools.append((torch.cuda.MemPool(allocator), allocator))
    sleeper.sleeper_use_tag(tag)
    with torch.cuda.use_mem_pool(pools[-1][0]):
        yield
    sleeper.sleeper_use_tag(0)


def empty(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def set_awake(awake):
    for tag in (WEIGHTS, CACHE):
        sleeper.sleeper_set_awake(tag, awake)


def forget():
    return torch.empty(12 * MiB, dtype=torch.uint8, device="cuda"), sys._getframe().f_lineno


def counters():
    asleep = [s for s in torch.cuda.memory_snapshot() if tuple(s["segment_pool_id"]) != (0, 0)]
    return {
        "allocated": torch.cuda.memory_allocated(),
        "reserved": torch.cuda.memory_reserved(),
        "pooled_allocated": sum(segment["allocated_size"] for segment in asleep),
        "pooled_reserved": sum(segment["total_size"] for segment in asleep),
    }


torch.cuda.init()
with region(WEIGHTS):
    weights = [empty(size) for size in (1000, 3 * MiB, 5 * MiB, 100 * MiB)]
with region(CACHE):
    cache = [empty(400 * MiB) for _ in range(4)]
    del cache[0]  # an idle segment sleeps too
forgotten, sleeps = [], []
for number in range(1, options.rounds + 1):
    tensor, line = forget()
    forgotten.append(tensor)
    scratch = empty(64 * MiB)
    set_awake(False)
    del scratch
    torch.cuda.empty_cache()
    sleeps.append(counters())
    if options.run_out:
        forgotten.append(empty(MiB))  # in a segment of 2 MiB
        with contextlib.suppress(torch.OutOfMemoryError):
            empty(1 << 40)
    empty(200 * MiB)  # the trainer's turn
    torch.cuda.empty_cache()
    if number < options.rounds or not options.end_asleep:
        set_awake(True)
print(json.dumps({"sleeps": sleeps, "end": counters(), "line": line}), flush=True)
if not options.tear_down:
    ctypes.PyDLL(None).exit(0)  # with the tensors alive
