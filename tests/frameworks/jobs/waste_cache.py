"""Work that leaves more or less of PyTorch's cache idle. Each argument is a call of a function
below, and gets a device of its own. It prints PyTorch's peaks for each."""

import contextlib
import json
import random
import sys

import torch
from torch import nn

MiB = 1 << 20


def block(mebibytes):
    return torch.empty(mebibytes * MiB, dtype=torch.uint8, device="cuda")


def data(*shape):
    return torch.empty(*shape, device="cuda")


def network(width, depth, widening=1):
    with torch.device("cuda"):
        inner = width * widening
        layers = [
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, inner), nn.SiLU(), nn.Linear(inner, width)
            )
            for _ in range(depth)
        ]
    return nn.Sequential(*layers)


def training(width, depth, widening=1):
    model = network(width, depth, widening)
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)

    def step(rows):
        model(data(rows, width)).sum().backward()  # line: step
        optimizer.step()
        optimizer.zero_grad()

    return step


def curriculum(width, depth, widening, longest, steps=24):
    step = training(width, depth, widening)
    for n in range(1, steps + 1):
        step(longest * n // steps)


def shuffled_lengths(width, depth, longest):
    step, chance = training(width, depth, 4), random.Random(1)
    for _ in range(30):
        step(chance.randint(longest // 8, longest))


@torch.no_grad()
def generation(tokens):
    model = network(4096, 8)
    past = [data(16, 256, 1024) for _ in range(16)]
    for _ in range(tokens):
        model(data(16, 4096))
        for n, layer in enumerate(past):
            past[n] = torch.cat((layer, data(16, 1, 1024)), 1)


def staging(count, mebibytes, rows, cure=None):
    """Loads on a stream of its own, once."""
    step = training(1024, 4)
    with torch.cuda.stream(torch.cuda.Stream()):
        staged = [block(mebibytes) for _ in range(count)]  # line: staging
    del staged
    if cure:
        torch.cuda.empty_cache()
    for _ in range(3):
        step(rows)


def stream_for_each(count, rows, cure=None):
    """Requests take turns on several streams."""
    model, streams = network(2048, 2, 4), [torch.cuda.Stream() for _ in range(count)]
    for n in range(3 * count):
        with torch.no_grad(), torch.cuda.stream(streams[0 if cure else n % count]):
            model(data(rows, 2048))  # line: request


def side_work(count, mebibytes, rows, cure=None):
    """Between the steps, with other sizes than theirs."""
    step, side = training(1024, 4), torch.cuda.Stream()
    for _ in range(3):
        with contextlib.nullcontext() if cure else torch.cuda.stream(side):
            scratch = [block(mebibytes) for _ in range(count)]  # line: scratch
        del scratch
        step(rows)


def prefetching(mebibytes, rows):
    step, side = training(1024, 4), torch.cuda.Stream()
    for _ in range(4):
        with torch.cuda.stream(side):
            ahead = [block(mebibytes) for _ in range(2)]
        step(rows)
        del ahead


@torch.no_grad()
def graphs(width, widening, count, largest, shared=False, cure=None):
    model, kept, stream = network(width, 2, widening), [], torch.cuda.Stream()
    pool = torch.cuda.graph_pool_handle() if shared or cure else None
    inputs = data(largest, width)
    for n in range(count, 0, -1) if cure else range(1, count + 1):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=pool, stream=stream):
            kept.append((graph, model(inputs[: largest * n // count]).amax(1)))  # line: capture
        graph.replay()


def private_pool(count):
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        apart = [block(512) for _ in range(count)]
    del apart
    return pool, [block(256) for _ in range(2 * count)]


@torch.no_grad()
def concatenation(rounds):
    model, results = network(4096, 8), data(0, 4096)
    for _ in range(rounds):
        results = torch.cat((results, model(data(512, 4096))))


def too_much(caught):
    """A curriculum, and then a request that no card would serve."""
    curriculum(1024, 4, 4, 16384)
    with contextlib.suppress(*[torch.OutOfMemoryError] * caught):
        block(1 << 20)
    training(1024, 4)(1024)


def many_events():
    for _ in range(100000):
        block(1)


if __name__ == "__main__":
    for index, call in enumerate(sys.argv[1:]):
        with torch.cuda.device(index):
            eval(call)
            peaks = torch.cuda.max_memory_reserved(), torch.cuda.max_memory_allocated()
        print(json.dumps({"call": call, "reserved": peaks[0], "allocated": peaks[1]}))
