"""Small jobs for the tests of attribution, named by the first argument.

Each ends at once after it has printed, so that the report shows the moment of the counters.
"""

import ctypes
import os
import sys
import threading
from types import SimpleNamespace

import memtrack
import torch
from train import LanguageModel, print_counters, train

MiB = 1 << 20


def stop(*alive, device=0, **more):
    print_counters([device], **more)
    os._exit(0)


def trained():
    model = LanguageModel([0])
    train(model, 0, SimpleNamespace(steps=2, workers=0))
    return model


def training():
    model = trained()
    stop(model, stats=memtrack.stats()._asdict())


def threads():
    """Tensors change hands between threads, while another polls the counters with the GIL."""
    shared = [None] * 16

    def churn(seed):
        for turn in range(2000):
            size = 1 + (seed + turn) * 7919 % (3 * MiB)
            shared[(seed + turn) % len(shared)] = torch.empty(size, dtype=torch.uint8, device=0)

    torch.cuda.init()
    workers = [threading.Thread(target=churn, args=(seed * 1001,)) for seed in range(4)]
    for worker in workers:
        worker.start()
    while any(worker.is_alive() for worker in workers):
        torch.cuda.memory_allocated()
    stop()


def snapshot():
    torch.cuda.memory._record_memory_history(context="alloc", stacks="python")
    model = trained()
    trace = [
        (
            event["action"],
            event["addr"],
            event["size"],
            [(frame["filename"], frame["line"]) for frame in event["frames"]],
        )
        for event in torch.cuda.memory._snapshot()["device_traces"][0]
        if event["action"] in ("alloc", "free_requested")
    ]
    stop(model, trace=trace)


def beside(path, size):
    allocate = ctypes.CDLL(path).beside_allocate
    allocate.argtypes, allocate.restype = [ctypes.c_size_t], ctypes.c_void_p
    assert allocate(int(size))
    stop(trained())


def scoped(kind):
    """The weight's gradient is the one block of 12 MiB that the backward pass leaves."""
    scope = {"memtrack": memtrack.scope, "nvtx": torch.cuda.nvtx.range}[kind]
    with scope("weights"):
        layer = torch.nn.Linear(1024, 3072, device=0)
    with scope("forward"):
        loss = layer(torch.empty(8, 1024, device=0)).sum()
    with scope("gradients"):
        loss.backward()
    torch._C._cuda_clearCublasWorkspaces()  # some releases keep one for each thread
    stop(layer, loss, weights=layer.weight.nbytes + layer.bias.nbytes)


def stray():
    torch.cuda.set_device(1)
    tensor = torch.empty(MiB, device=1)
    _, line = torch.cuda.mem_get_info(0), sys._getframe().f_lineno
    stop(tensor, device=1, line=line)


JOBS = (training, threads, snapshot, beside, scoped, stray)
{job.__name__: job for job in JOBS}[sys.argv[1]](*sys.argv[2:])
