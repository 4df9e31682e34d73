"""Trains a head on a large frozen model, and then evaluates with far too large a batch."""

import torch
from torch import nn
from train import print_counters

WIDTH = 1024

frozen = [nn.Linear(WIDTH, WIDTH, device="cuda").requires_grad_(False) for _ in range(32)]
model = nn.Sequential(*frozen, nn.Linear(WIDTH, WIDTH, device="cuda"))
optimizer = torch.optim.SGD(model[-1].parameters(), lr=0.1)
for _ in range(5):
    model(torch.empty(1024, WIDTH, device="cuda")).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
print_counters([0])
with torch.no_grad():
    model(torch.empty(16384, WIDTH, device="cuda"))
print_counters([0])
