"""Runs several cases of a job for the price of one start of PyTorch, each in a forked child."""

import json
import os
import sys

import torch
import torch._dynamo  # an optimizer imports it, which takes a second


def run_cases(cases):
    """Each argument is NAME[+][:GIB]. A plus follows the advice; the number is the card's size."""
    for word in sys.argv[1:]:
        name, _, capacity = word.partition(":")
        if child := os.fork():
            os.waitpid(child, 0)
            continue
        if capacity:
            os.environ["SIM_CAPACITY"] = str(int(float(capacity) * 2**30))
        failed = True
        try:
            cases[name.rstrip("+")](*([True] if name.endswith("+") else []))
            failed = False
        finally:
            peak = torch.cuda.max_memory_allocated()
            print(json.dumps({"case": word, "pid": os.getpid(), "peak": peak, "failed": failed}))
            sys.stdout.flush()
        sys.exit()
