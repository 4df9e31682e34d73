"""Jobs with nothing wrong, full of things that look like growth. Arguments: a job, a library."""

import collections
import ctypes
import random
import sys

import memtrack
import torch
from torch import nn
from train import LENGTH, VOCABULARY, LanguageModel, print_counters

DEPTH, WIDTH, TOKENS = 150, 128, 12


def rows(count):
    return torch.randn(count * TOKENS, WIDTH, device="cuda")


def matrix():
    return torch.randn(WIDTH, WIDTH, device="cuda") * 0.02


def text(count):
    return torch.randint(VOCABULARY, (count, LENGTH)).cuda()


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.weight = nn.Parameter(matrix())

    def forward(self, hidden):
        return hidden + (self.norm(hidden) @ self.weight).relu()


class Decoder(nn.Module):
    """Keeps its past, as a language model keeps its keys and values."""

    def __init__(self):
        super().__init__()
        self.block, self.past = Block(), rows(0)

    def forward(self, hidden):
        self.past = torch.cat([self.past, self.block(hidden)])
        return hidden + self.past.mean(0)


def deep_model():
    return nn.Sequential(*(Block() for _ in range(DEPTH))).cuda()


def fit(model, batches, after_step=memtrack.step):
    optimizer = torch.optim.AdamW(model.parameters())
    for batch in batches:
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        after_step()


def training():
    model = LanguageModel([0])
    for _ in range(3):
        model(text(1)).sum().backward()
    for _ in range(2):
        fit(model.train(), (text(random.randint(1, 8)) for _ in range(40)))
        with torch.no_grad():
            model.eval()
            sum(model(text(random.randint(1, 16))).sum().item() for _ in range(70))
    fit(deep_model(), (rows(count) for count in (8, 32, 16, 64)), after_step=lambda: None)
    fit(deep_model(), [rows(8)])


def inference():
    weights = [matrix().half() for _ in range(2 * DEPTH)]
    model, block, decoder = deep_model().eval(), Block().cuda(), Decoder().cuda()
    model(rows(4))  # a warm-up that builds a graph
    with torch.inference_mode():
        for _ in range(5):
            hidden = model(rows(random.randint(1, 64))).half()
            for weight in weights:
                hidden = hidden @ weight
        for count in range(8, 1000, 8):  # requests sorted by length
            hidden = block(rows(count)) * 2
        for _ in range(200):
            decoder(rows(8))
        recent = collections.deque(maxlen=80)
        for _ in range(600):
            recent.append(block(rows(8)))


if __name__ == "__main__":
    random.seed(1)
    torch.cuda.init()
    allocate = ctypes.CDLL(sys.argv[2]).beside_allocate
    allocate.restype = ctypes.c_void_p
    assert allocate(ctypes.c_size_t(8 << 20))
    globals()[sys.argv[1]]()
    print_counters([0])
