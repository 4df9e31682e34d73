"""Jobs whose memory grows. The line at fault in each ends with its name."""

import sys

import memtrack
import torch
from torch import nn

STEPS, BATCH, WIDTH = 100, 2048, 256


def batches():
    for _ in range(STEPS):
        yield torch.randn(BATCH, WIDTH, device="cuda")


def train(model, after_step):
    optimizer = torch.optim.AdamW(model.parameters())
    for batch in batches():
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        after_step(loss)


def losses(model):
    kept = []
    train(model, kept.append)
    with torch.no_grad():
        for batch in batches():
            model(batch)


def tensors(model):
    kept = []

    def remember(_):
        kept.append(torch.empty(1 << 20, device="cuda"))  # tensors
        memtrack.step()

    train(model, remember)


def outputs(model):
    train(model, id)
    kept = []
    with torch.no_grad():
        for batch in batches():
            kept.append(model(batch))  # outputs


def concatenation(model):
    for _ in range(2):
        train(model, id)
        joined = torch.empty(0, WIDTH, device="cuda")
        with torch.no_grad():
            for batch in batches():
                joined = torch.cat([joined, model(batch)])  # concatenation


def graphs(model):
    total = 0
    for batch in batches():
        total = total + model(batch).sum()  # graphs


if __name__ == "__main__":
    layers = [layer for _ in range(4) for layer in (nn.Linear(WIDTH, WIDTH), nn.GELU())]
    globals()[sys.argv[1]](nn.Sequential(*layers).cuda())
