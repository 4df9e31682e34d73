"""heaps.py CASE COUNT: searches a large heap once, or fails COUNT times, and prints the cost."""

import json
import re
import sys
import time
from pathlib import Path

import memtrack
import torch
import torch._dynamo  # as any job with an optimizer does


class Record:
    def __init__(self, number):
        self.number = number


def mebibytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def search():
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = mebibytes("VmRSS"), time.perf_counter()
    rows = memtrack.holders()
    seconds, added = time.perf_counter() - start, mebibytes("VmHWM") - before
    return {"seconds": seconds, "added": added, "rows": rows}


def fits(batch):
    try:
        activations = [torch.empty(batch, 1 << 18, device="cuda") for _ in range(8)]
    except torch.OutOfMemoryError:
        return False
    return bool(activations)


def find_batch_size(failures):
    start, batch = time.perf_counter(), 4096 + failures
    for _ in range(failures):
        assert not fits(batch)
        batch -= 1
        time.sleep(0.02)  # a try takes a card at least this long
    assert fits(64)
    return {"seconds": time.perf_counter() - start}


case, count = sys.argv[1], int(sys.argv[2])
kept = [torch.empty(128, device="cuda") for _ in range(count if case == "tensors" else 1)]
records = [Record(number) for number in range(count if case == "objects" else 0)]
cost = find_batch_size(count) if case == "failures" else search()
print(json.dumps({**cost, "allocated": torch.cuda.memory_allocated()}))
