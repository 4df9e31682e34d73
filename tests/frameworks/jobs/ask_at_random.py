"""Asks PyTorch's allocator for blocks of any size, on two streams, and empties its cache at times.

Each argument is SETTINGS/CAPACITY, run in a forked child. The requests are always the same.
"""

import json
import os
import random
import sys

import torch


def ask():
    chance, live = random.Random(5), []
    streams = torch.cuda.current_stream(), torch.cuda.Stream()
    for _ in range(4000):
        if chance.random() < 0.002:
            torch.cuda.empty_cache()
        if len(live) > chance.randrange(120):
            live.pop(chance.randrange(len(live)))
            continue
        size = chance.choice([int(2 ** chance.uniform(0, 28)), 1 << chance.randrange(8, 27)])
        with torch.cuda.stream(streams[chance.random() < 0.2]):
            live.append(torch.empty(size, dtype=torch.uint8, device="cuda"))


for case in sys.argv[1:]:
    if os.fork():
        os.wait()
        continue
    settings, os.environ["SIM_CAPACITY"] = case.split("/")
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = settings
    torch.cuda.memory._set_allocator_settings(settings)  # the import has read the variable
    try:
        ask()
        failed = False
    except torch.OutOfMemoryError:
        failed = True
    peaks = torch.cuda.max_memory_reserved(), torch.cuda.max_memory_allocated()
    print(json.dumps({"case": case, "pid": os.getpid(), "peaks": peaks, "failed": failed}))
    sys.exit()
