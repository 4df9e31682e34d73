"""Trains 16 MiB of weights on a large batch, with the optimizer that is named."""

import sys

import torch
from torch import nn

model = nn.Sequential(*(nn.Linear(1024, 1024, bias=False, device="cuda") for _ in range(4)))
optimizer = getattr(torch.optim, sys.argv[1])(model.parameters(), lr=0.1)
for _ in range(3):
    model(torch.randn(16384, 1024, device="cuda")).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
