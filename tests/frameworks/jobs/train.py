"""Trains a small transformer language model on random text and prints PyTorch's memory counters.

Under torchrun it trains with DistributedDataParallel, and each rank prints a line of its own.
"""

import argparse
import json
import os

import torch
from torch import distributed, nn
from torch.utils.data import DataLoader, TensorDataset

VOCABULARY, WIDTH, LENGTH, BATCH, LAYERS = 8192, 256, 128, 16, 4


class LanguageModel(nn.Module):
    """Its layers are shared out among the devices, in order."""

    def __init__(self, devices):
        super().__init__()
        self.places = [devices[i * len(devices) // LAYERS] for i in range(LAYERS)]
        self.embedding = nn.Embedding(VOCABULARY, WIDTH, device=devices[0])
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True, device=place)
            for place in self.places
        )
        self.head = nn.Linear(WIDTH, VOCABULARY, device=self.places[-1])

    def forward(self, tokens):
        mask = nn.Transformer.generate_square_subsequent_mask(LENGTH, tokens.device)
        hidden = self.embedding(tokens)
        for layer, place in zip(self.layers, self.places):
            hidden = layer(hidden.to(place), mask.to(place), is_causal=True)
        return self.head(hidden)


def train(model, device, options):
    text = TensorDataset(torch.randint(VOCABULARY, (options.steps * BATCH, LENGTH + 1)))
    workers = {
        "num_workers": options.workers,
        "multiprocessing_context": "fork",
        "pin_memory": True,
    }
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)
    for (tokens,) in DataLoader(text, BATCH, **(workers if options.workers else {})):
        tokens = tokens.to(device, non_blocking=True)
        logits = model(tokens[:, :-1])
        targets = tokens[:, 1:].to(logits.device)
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def print_counters(devices, **more):
    counters = {
        "pid": os.getpid(),
        "devices": [
            {
                "index": index,
                "memory_reserved": torch.cuda.memory_reserved(index),
                "max_memory_reserved": torch.cuda.max_memory_reserved(index),
                "memory_allocated": torch.cuda.memory_allocated(index),
                "max_memory_allocated": torch.cuda.max_memory_allocated(index),
            }
            for index in devices
        ],
    }
    # One write, so that the lines of two ranks do not mix.
    print(json.dumps({**counters, **more}) + "\n", end="", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--devices", type=int, default=1, help="devices to spread the layers over")
    parser.add_argument("--workers", type=int, default=0, help="loader processes; pins the batches")
    parser.add_argument("--backend", default="gloo", help="of the process group, under torchrun")
    options = parser.parse_args()

    rank = int(os.environ["RANK"]) if "RANK" in os.environ else None
    first = int(os.environ.get("LOCAL_RANK", 0)) * options.devices % torch.cuda.device_count()
    devices = list(range(first, first + options.devices))
    torch.cuda.set_device(first)
    model = LanguageModel(devices)
    if rank is not None:
        distributed.init_process_group(options.backend)
        model = nn.parallel.DistributedDataParallel(model)
    train(model, first, options)
    print_counters(devices, rank=rank)
    if rank is not None:
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
