"""Jobs that keep memory they have finished with, or resume. Each argument is a case."""

import contextlib
import gc
import io
import json
import os
import sys
import time

import memtrack
import torch
from each_in_a_child import run_cases
from torch import nn
from torch.utils.checkpoint import checkpoint

MiB = 1 << 20
WIDTH, DEPTH = 1024, 5


def block(mebibytes, device=0):
    return torch.empty(mebibytes * MiB, dtype=torch.uint8, device=device)


class Trainer:
    def __init__(self, device=0, **options):
        layers = (nn.Linear(WIDTH, WIDTH, bias=False, device=device) for _ in range(DEPTH))
        self.model = nn.Sequential(*(part for layer in layers for part in (layer, nn.Tanh())))
        self.optimizer = torch.optim.Adam(self.model.parameters(), **options)

    def step(self, rows=256):
        self.model(torch.empty(rows, WIDTH, device=0)).sum().backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def train(self, rows=256):
        for _ in range(3):
            self.step(rows)
        return self


def saved(value):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return file


def retries_in_handler(follows_advice=False):
    trainer = Trainer().train(8192)
    try:
        trainer.step(32768)
    except torch.OutOfMemoryError:
        if not follows_advice:
            trainer.step(8192)
    trainer.step(8192)


def logs_errors(follows_advice=False):
    trainer, errors = Trainer(), []
    for rows in 8192, 8192, 8192, 35000, 8192, 8192:
        try:
            trainer.step(rows)
        except torch.OutOfMemoryError as error:
            if errors:
                raise
            errors.append(str(error) if follows_advice else error)


def retries_in_vain():
    trainer = Trainer().train()
    try:
        trainer.step(32768)
    except torch.OutOfMemoryError:
        trainer.step(32768)


def keeps_checkpoint(follows_advice=False):
    trainer = Trainer()
    parts = {"average": {f"layer{n}.weight": torch.zeros(MiB) for n in range(6)}}
    state = {}
    for copy in range(16):
        state[f"part{copy}"] = torch.load(saved(parts), map_location="cuda")
    if follows_advice:
        del state
    trainer.train(8192)


def has_loaded_dataset():
    """It is in use, though nothing but its shape tells it from a checkpoint."""
    trainer = Trainer()
    data = torch.load(saved({"x": torch.zeros(96 * MiB), "y": torch.zeros(8)}), map_location="cuda")
    trainer.train(8192)
    return data


def updates_loaded_average():
    trainer = Trainer()
    average = torch.load(saved({n: torch.zeros(MiB) for n in range(96)}), map_location="cuda")
    for rows in 256, 256, 256, 8192:
        for tensor in average.values():
            tensor.mul_(0.9)
        trainer.step(rows)


def shares():
    """Prints each holder, and what letting go of one name and then of the other frees."""
    first = {name: block(4) for name in "abcdef"}
    second = {f"module.{name}": tensor for name, tensor in first.items()}
    (row,), before = memtrack.holders(), torch.cuda.memory_allocated()
    del first
    after_one = torch.cuda.memory_allocated()
    del second
    print(json.dumps([row, before - after_one, before - torch.cuda.memory_allocated()]))


class Sample:
    def __init__(self, is_cycle):
        self.pixels, self.owner = block(24), self if is_cycle else None


def leaves_cycles(follows_advice=False):
    trainer = Trainer()
    gc.collect()
    for _ in range(60):
        Sample(not follows_advice)
        trainer.model(torch.empty(8, WIDTH, device=0))


def fail_often(places=60, times=1):
    """Far more often than there is time to search. Each depth of this call is another place."""
    for size in range(times):
        with contextlib.suppress(torch.OutOfMemoryError):
            block(4096 + size)
        block(1)
    if places > 1:
        fail_often(places - 1, times)


def hoard():
    pieces = []
    while True:
        pieces.append(block(64))


def floods_then_dies():
    fail_often()
    hoard()


def floods_then_exits():
    fail_often()
    try:
        hoard()
    except torch.OutOfMemoryError:
        raise SystemExit(3) from None


def floods_then_exits_at_once():
    fail_often()
    try:
        hoard()
    except torch.OutOfMemoryError:
        print(json.dumps({"case": "floods_then_exits_at_once:1", "pid": os.getpid()}), flush=True)
        os._exit(3)


def gives_up(**flood):
    """Its frames have gone by the time that it exits."""
    fail_often(**flood)
    with contextlib.suppress(torch.OutOfMemoryError):
        hoard()


def makes_a_table():
    trainer = Trainer().train(8192)
    embeddings = block(400)
    trainer.step(8192)
    return embeddings


def sums_losses(follows_advice=False):
    trainer, total = Trainer(), 0
    for _ in range(40):
        trainer.step()
        loss = trainer.model(torch.empty(1024, WIDTH, device=0)).sum()
        total += loss.detach() if follows_advice else loss.cpu()


def keeps_slices(follows_advice=False):
    trainer, firsts = Trainer(), []
    for _ in range(40):
        trainer.step()
        firsts.append(block(24)[:4].clone() if follows_advice else block(24)[:4])


def fills_two_lists():
    trainer, large, small = Trainer(), [], []
    for _ in range(20):
        trainer.step()
        for pile, size in (large, 16), (small, 12):
            pile.append(block(size))
        time.sleep(0.02)


def passes_them_on():
    trainer, pending, archive = Trainer(), [], []
    for _ in range(200):
        trainer.step()
        pending.append(block(16))
        if len(pending) == 25:
            archive, pending = archive + pending, []
        time.sleep(0.002)


def fails_in_recomputing():
    """The error is raised on autograd's thread first."""
    ballast, sizes = [block(100) for _ in range(3)], iter([1, 1024])
    x = torch.empty(4096, WIDTH, device=0, requires_grad=True)
    loss = checkpoint(
        lambda x: (block(next(sizes)), x.tanh())[1], x.exp(), use_reentrant=True
    ).sum()
    loss.backward()
    return ballast


def fails_on_second_device():
    pair = [block(100, 0), block(200, 1)]
    return pair, block(1024, 1)


def leaks_between_pauses():
    kept = []
    for _ in range(30):
        kept.append(block(64))
        time.sleep(0.02)


def leaks_until_exit():
    """It is over before the ledger has seen it."""
    Trainer.kept = []
    for _ in range(12):
        Trainer.kept.append(block(32) * 2)


def uploads_a_dataset():
    data = []
    for _ in range(30):
        data.append(torch.empty(4 * MiB).cuda())
        time.sleep(0.02)
    trainer = Trainer()
    for _ in range(5):
        trainer.train()


def resume(where, move=False, keep=False, assign=False, trained=False, **options):
    first = Trainer().train() if trained else Trainer("cpu", **options)
    for weight in first.model.parameters():
        weight.grad = torch.zeros_like(weight)
    first.optimizer.step()
    file = saved({"model": first.model.state_dict(), "optimizer": first.optimizer.state_dict()})
    del first, weight
    trainer, state = Trainer(**options), torch.load(file, map_location=where)
    if assign:
        trainer.model.load_state_dict(state["model"], assign=True)
        trainer.optimizer = torch.optim.Adam(trainer.model.parameters())
    else:
        trainer.model.load_state_dict(state["model"])
    if move:
        for weight, moments in zip(
            trainer.model.parameters(), state["optimizer"]["state"].values()
        ):
            trainer.optimizer.state[weight] = {
                name: value.cuda() if value.dim() else value for name, value in moments.items()
            }
    else:
        trainer.optimizer.load_state_dict(state["optimizer"])
    if not keep:
        del state
    trainer.train(4096)


CASES = {
    **globals(),
    "repeats_then_gives_up": lambda: gives_up(places=1, times=60),
    "resumes_on_device": lambda: resume("cuda"),
    "resumes_from_host": lambda: resume("cpu"),
    "resumes_by_hand": lambda: resume("cpu", move=True),
    "resumes_fused": lambda: resume("cuda", fused=True),
    "resumes_by_assigning": lambda: resume("cuda", assign=True),
    "resumes_midway": lambda: resume("cuda", trained=True),
    "resumes_and_keeps": lambda: resume("cuda", keep=True),
}

sys.excepthook = lambda *error: None
run_cases(CASES)
