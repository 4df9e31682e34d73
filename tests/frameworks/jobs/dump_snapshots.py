"""Trains, and dumps a snapshot beside PyTorch's own counters: FOLDER CASE..."""

import json
import random
import sys
from pathlib import Path

import torch
from each_in_a_child import run_cases
from torch import nn

MiB = 1 << 20
FOLDER = Path(sys.argv.pop(1))
record = torch.cuda.memory._record_memory_history


def train(steps):
    layers = (nn.Linear(1000, 2000), nn.ReLU(), nn.Linear(2000, 1000))
    model = nn.Sequential(*layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(steps):
        optimizer.zero_grad()
        model(torch.empty(500, 1000, device="cuda")).sum().backward()
        optimizer.step()
    return model, optimizer


def scatter():
    """Odd sizes on two streams, so that many blocks are larger than their requests."""
    random.seed(1)
    live, side = [], torch.cuda.Stream()
    for turn in range(1500):
        size = random.randint(1, random.choice([4000, MiB, 4 * MiB, 12 * MiB, 70 * MiB]))
        with torch.cuda.stream(side if turn % 5 == 0 else None):
            live.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
        if turn % 7 == 0:
            live[-1].record_stream(side)
        if len(live) > (60 if turn < 1400 else 20):
            del live[random.randrange(len(live))]
            del live[random.randrange(len(live))]
        if turn % 400 == 0:
            torch.cuda.empty_cache()
    return live


def dump(name, kept):
    torch.cuda.memory._dump_snapshot(FOLDER / f"{name}.pickle")
    counters = torch.cuda.memory_stats()
    levels = [
        counters[f"{key}_bytes.all.{when}"]
        for key in ("reserved", "allocated")
        for when in ("peak", "current")
    ]
    (FOLDER / f"{name}.json").write_text(json.dumps(levels))


def with_settings(name, settings):
    def case():
        torch.cuda.memory._set_allocator_settings(settings)
        record(context=None)
        dump(name, scatter())

    return case


def recording(name, **options):
    def case():
        record(**options)
        dump(name, train(12))

    return case


def mid_run():
    kept = scatter()
    record(stacks="python")
    torch.cuda.reset_peak_memory_stats()
    del kept[::2]
    torch.cuda.empty_cache()
    dump("mid_run", scatter())


def out_of_memory():
    record(stacks="python")
    kept = [train(3)]
    try:
        while True:
            kept.append(torch.empty(100 * MiB, dtype=torch.uint8, device="cuda"))
    except torch.cuda.OutOfMemoryError:
        dump("out_of_memory", kept)


SETTINGS = {
    "default": "",
    "expandable": "expandable_segments:True",
    "roundup": "roundup_power2_divisions:4",
    "max_split": "max_split_size_mb:32",
}
RECORDINGS = {
    "all_frames": {},
    "python_frames": {"stacks": "python"},
    "frames_of_births": {"stacks": "python", "context": "alloc"},
    "no_frames": {"context": None},
    "wrapped": {"stacks": "python", "max_entries": 500},
    "no_history": {"enabled": "state", "stacks": "python"},
}
run_cases(
    {
        **{name: with_settings(name, text) for name, text in SETTINGS.items()},
        **{name: recording(name, **options) for name, options in RECORDINGS.items()},
        "mid_run": mid_run,
        "out_of_memory": out_of_memory,
    }
)
