"""Jobs whose failure points away from its cause. See each_in_a_child.py for the arguments."""

import os

import torch
from each_in_a_child import run_cases
from torch import nn

MiB = 1 << 20
WIDTH = 1024


def network(depth=8, width=WIDTH):
    pairs = ((nn.Linear(width, width, device=0), nn.SiLU()) for _ in range(depth))
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def rows_of(mebibytes):
    return torch.empty(int(mebibytes * MiB) // (4 * WIDTH), WIDTH, device=0)


def train(sizes, calls=1):
    model = network()
    optimizer = torch.optim.Adam(model.parameters())
    for size in sizes:
        sum(model(rows_of(size)).mean() for _ in range(calls)).backward()
        optimizer.step()
        optimizer.zero_grad()


def expand(is_wanted):
    if is_wanted:
        torch._C._accelerator_setAllocatorSettings("expandable_segments:True")


@torch.no_grad()
def graphs(shares=False):
    model, kept = network(), []
    model(rows_of(1))
    pool = torch.cuda.graph_pool_handle() if shares else None
    for size in sorted(range(20, 260, 20), reverse=shares):
        inputs, graph = rows_of(size), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=pool):
            kept.append((graph, model(inputs).sum()))


@torch.no_grad()
def longer_prompts(expands=False):
    expand(expands)
    model, lengths = network(6, 2048), range(2000, 53000, 1500)
    return [model(torch.empty(length, 2048, device=0))[:200].clone() for length in lengths]


def burst_beside_holes(expands=False):
    expand(expands)
    rows_of(3000)
    pieces = [rows_of(60) for _ in range(50)][::2]
    return pieces, [rows_of(150) for _ in range(8)]


def rising_steps(expands=False):
    expand(expands)
    train(range(8, 200, 3))


def huge_input():
    train([1000])


@torch.no_grad()
def huge_prompt():
    network()(rows_of(1400))


def long_third_step():
    train([4, 4, 400])


def beside_a_neighbour(size):
    os.environ["SIM_OCCUPIED"] = str(2048 * MiB)
    train([size])


def under_a_fraction(size):
    torch.cuda.set_per_process_memory_fraction(0.4)
    train([size])


def one_request_over_a_fraction():
    torch.cuda.set_per_process_memory_fraction(0.1)
    rows_of(2048)


def many_calls_for_one_loss():
    train([16], calls=40)


def allocate_kv_cache(size):
    return [torch.empty(2, size, 16, 16, 1024, dtype=torch.bfloat16, device=0) for _ in range(8)]


@torch.no_grad()
def large_kv_cache(is_smaller=False):
    model = network()
    model(rows_of(64))
    torch.cuda.empty_cache()
    cache = allocate_kv_cache(360 if is_smaller else 420)
    for size in [1] * 10 + [200]:
        model(rows_of(size))
    return cache


run_cases(
    {
        **globals(),
        "crowded_out": lambda: beside_a_neighbour(128),
        "crowded_and_large": lambda: beside_a_neighbour(400),
        "limited": lambda: under_a_fraction(128),
        "limited_and_large": lambda: under_a_fraction(400),
        "alone": lambda: train([128]),
        "alone_and_large": lambda: train([400]),
    }
)
