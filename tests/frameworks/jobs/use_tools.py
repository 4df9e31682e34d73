"""Uses one of PyTorch's own tools, named by the argument, and prints what it saw."""

import sys

import torch
from train import print_counters

SIZE = 24 << 20


def allocate():
    return torch.ones(SIZE, dtype=torch.uint8, device="cuda")


def graph():
    """The bytes of the graph's output, which is allocated while it is captured."""
    source = allocate()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        result = source + source
    captured.replay()
    torch.cuda.synchronize()
    return result.nbytes


def profiler():
    activities = [torch.profiler.ProfilerActivity.CPU]
    with torch.profiler.profile(activities=activities, profile_memory=True) as profile:
        allocate()
    return max(event.device_memory_usage for event in profile.events())


def snapshot():
    torch.cuda.memory._record_memory_history()
    allocate()
    trace = torch.cuda.memory._snapshot()["device_traces"][0]
    return sum(event["size"] for event in trace if event["action"] == "alloc")


seen = {tool.__name__: tool for tool in (graph, profiler, snapshot)}[sys.argv[1]]()
print_counters([0], asked=SIZE, seen=seen)
