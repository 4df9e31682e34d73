"""Starts as an inference server does: the weights, a profiling run, the KV cache, requests.

With "small", the profiling run is the peak, and graphs are captured after it.
"""

import sys

import torch
from samples import settle
from torch import nn
from train import print_counters

WIDTH, LAYERS = 1024, 4


def answer(tokens):
    return model(torch.empty(tokens, WIDTH, device="cuda"))


def allocate_kv_cache(size):
    return [torch.empty(size, dtype=torch.uint8, device="cuda") for _ in range(LAYERS)]


def capture(tokens):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        return graph, answer(tokens)


torch.set_grad_enabled(False)
model = nn.Sequential(*(nn.Linear(WIDTH, WIDTH, device="cuda") for _ in range(LAYERS)))
answer(8192)  # the profiling run
print_counters([0])
cache = allocate_kv_cache(2 << 20 if "small" in sys.argv else 128 << 20)
graphs = []
if "small" in sys.argv:
    settle()  # or one sample may cover the context and the graphs, and all goes to the context
    graphs = [capture(tokens) for tokens in (512, 1024)]
    settle()
for request in range(20):
    answer(64 + request)
print_counters([0])
pools = [it for it in torch.cuda.memory_snapshot() if any(it["segment_pool_id"])] if graphs else []
print(sum(segment["total_size"] for segment in pools))
