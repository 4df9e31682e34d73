"""Serves a model of 64 MiB with a KV cache of 256 MiB, and leaves gradients on."""

import torch
from torch import nn


def allocate_kv_cache():
    return [torch.zeros(64 << 20, dtype=torch.uint8, device="cuda") for _ in range(4)]


model = nn.Sequential(*(nn.Linear(1024, 1024, bias=False, device="cuda") for _ in range(16)))
kv_cache = allocate_kv_cache()
for _ in range(12):
    model(torch.randn(16384, 1024, device="cuda"))
