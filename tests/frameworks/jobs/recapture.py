"""Captures a CUDA graph in every step, and keeps them all or only the latest."""

import ctypes
import sys
import time

import memtrack
import torch


class Log(ctypes.Structure):
    _fields_ = (("listings", ctypes.c_uint64), ("last_resident", ctypes.c_uint64))


def settle():
    """Waits until the simulated NVML has seen the present state, and has been asked again."""
    read_log = ctypes.CDLL("libnvidia-ml.so.1").sim_nvml_read_log
    read_log.restype = Log
    available, total = torch.cuda.mem_get_info()
    while read_log().last_resident != total - available:
        time.sleep(0.01)
    listings = read_log().listings
    while read_log().listings == listings:
        torch.empty(1, device="cuda")
        time.sleep(0.1)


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
