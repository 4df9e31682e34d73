"""A loop like a GAN's, whose weights can be told only by their gradients' sizes."""

import json

import torch


def weights(inner):
    shapes = [(1024, inner), (inner, 1024)] * 3
    return [torch.randn(*shape, device="cuda", requires_grad=True) for shape in shapes]


def through(layers, values):
    for layer in layers:
        values = values @ layer
    return values


maker, judge = weights(2048), weights(512)
for_maker, for_judge = torch.optim.Adam(maker), torch.optim.Adam(judge)
for _ in range(6):
    for_maker.zero_grad()
    fake = through(maker, torch.randn(96, 1024, device="cuda"))
    through(judge, fake).sum().backward()
    for_maker.step()
    for_judge.zero_grad()
    through(judge, fake.detach()).sum().backward()
    for_judge.step()
print(json.dumps({"weights": sum(weight.nbytes for weight in maker + judge)}))
