"""Trains in scopes, then evaluates with gradients on until it runs out of memory."""

import contextlib
import json

import memtrack
import samples
import torch
from torch import nn

WIDTH, LAYERS, BATCH, STEPS = 1024, 6, 8192, 3


def train(model):
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(STEPS):
        model(torch.randn(BATCH, WIDTH, device="cuda")).sum().backward()
        optimizer.step()
        optimizer.zero_grad()


def evaluate(model):
    return model(torch.randn(8 * BATCH, WIDTH, device="cuda"))


def main():
    model = nn.Sequential(*(nn.Linear(WIDTH, WIDTH, device="cuda") for _ in range(LAYERS)))
    with memtrack.scope("training"):
        train(model)
        samples.await_listings(3)
    with memtrack.scope("evaluation"), contextlib.suppress(torch.OutOfMemoryError):
        evaluate(model)
    peaks = torch.cuda.max_memory_reserved(), torch.cuda.max_memory_allocated()
    print(json.dumps({"peaks": peaks}))


if __name__ == "__main__":
    main()
