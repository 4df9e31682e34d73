"""Starts as an inference server does: the weights, a profiling run, the KV cache, requests."""

import torch
from torch import nn
from train import print_counters

WIDTH, LAYERS = 1024, 4


def answer(tokens):
    return model(torch.empty(tokens, WIDTH, device="cuda"))


torch.set_grad_enabled(False)
model = nn.Sequential(*(nn.Linear(WIDTH, WIDTH, device="cuda") for _ in range(LAYERS)))
answer(8192)  # the profiling run
print_counters([0])
cache = [torch.empty(128 << 20, dtype=torch.uint8, device="cuda") for _ in range(LAYERS)]
for request in range(20):
    answer(64 + request)
print_counters([0])
