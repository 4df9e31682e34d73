"""Captures a CUDA graph in every step, and keeps them all or only the latest."""

import sys

import memtrack
import torch
from samples import settle

source = torch.ones(256, device="cuda")
settle()
graphs = []
for _ in range(100):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):  # capture
        source.add_(1)
    graph.replay()
    graphs = [*graphs, graph] if sys.argv[1] == "all" else [graph]
    memtrack.step()
settle()
