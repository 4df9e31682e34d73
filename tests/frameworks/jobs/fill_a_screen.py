"""Trains a small network from several lines. With `hoard`, it keeps outputs until it runs out."""

import itertools
import sys

import torch
from torch import nn

WIDTH, ROWS = 1024, 8192


def build():
    layers = [layer for _ in range(4) for layer in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
    return nn.Sequential(*layers).cuda()


def train(model, optimizer):
    inputs = torch.empty(ROWS, WIDTH, device="cuda")
    outputs = model(inputs)
    outputs = outputs.tanh().exp()
    outputs.square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()


def hoard():
    return torch.empty(48 << 20, dtype=torch.uint8, device="cuda")


for _ in range(30000):  # more events than a small trace holds
    torch.empty(1, device="cuda")
model = build()
optimizer = torch.optim.Adam(model.parameters())
kept = []
for _ in itertools.count() if "hoard" in sys.argv else range(4):
    if "hoard" in sys.argv:
        kept.append(hoard())
    train(model, optimizer)
