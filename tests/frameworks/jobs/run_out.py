"""Runs out of memory, and then follows each piece of advice in its own report.

`run_out.py CASE [NAME=NUMBER...]`. Each attempt is a forked child, which prints one line: its pid,
the fix that it tried, whether it fitted, and PyTorch's own peak. `card` is in MiB.
"""

import contextlib
import ctypes
import io
import json
import os
import re
import sys
import warnings
from pathlib import Path

import torch
import torch._dynamo  # an optimizer imports it, which the children then share
from torch import nn
from torch.utils.checkpoint import checkpoint

MiB = 1 << 20
AMPLE = 65536
case = sys.argv[1]
options = {"card": 4096, "width": 1536, "depth": 8, "rows": 2048, "status": 0}
options.update((name, int(value)) for name, value in (word.split("=") for word in sys.argv[2:]))
fix, share = None, 1
warnings.filterwarnings("ignore", "nvml")


class Layer(nn.Module):
    def __init__(self, width):
        super().__init__()
        how = {"device": 0, "dtype": torch.bfloat16 if fix == "smaller_weights" else None}
        self.up, self.down = nn.Linear(width, 2 * width, **how), nn.Linear(2 * width, width, **how)

    def mix(self, x):
        return x + self.down(nn.functional.silu(self.up(x)))

    def forward(self, x):
        if fix == "checkpointing" or options.get("recompute"):
            return checkpoint(self.mix, x, use_reentrant=False, preserve_rng_state=False)
        return self.mix(x)


class Trainer:
    def __init__(self):
        self.model = nn.Sequential(*(Layer(options["width"]) for _ in range(options["depth"])))
        if fix == "fewer_gradients":
            self.model.requires_grad_(False)[-1].down.requires_grad_(True)
        trained = [weight for weight in self.model.parameters() if weight.requires_grad]
        if fix == "lighter_optimizer":
            self.optimizer = torch.optim.SGD(trained)
        else:
            self.optimizer = torch.optim.Adam(trained, fused=fix == "fused_optimizer" or None)

    def predict(self, rows):
        dtype = self.model[0].up.weight.dtype
        x = torch.empty(int(rows * share), options["width"], device=0, dtype=dtype)
        return self.model(x)  # line: model

    def step(self, rows):
        self.predict(rows).mean().backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def train(self, steps=4):
        for _ in range(steps):
            self.step(options["rows"])
        return self


def block(mebibytes):
    return torch.empty(mebibytes * MiB, dtype=torch.uint8, device=0)


def trains():
    Trainer().train()


def loads():
    Trainer()


def infers():
    with torch.set_grad_enabled(fix != "no_grad"):
        Trainer().predict(options["rows"])


def searches_then_hoards():
    trainer, rows = Trainer(), 1 << 17
    for _ in range(12):
        try:
            trainer.step(rows)
        except torch.OutOfMemoryError:
            rows //= 2
    count = options["count"] if fix != "ask_for_less" else 8
    return [block(120) for _ in range(count)]  # line: hoard


def meets_a_long_batch():
    """One line fails twice, and the job gets past only the first time."""
    trainer = Trainer()
    for number, times in enumerate([64, 1, 1, 1, 1, options["times"]]):
        with contextlib.suppress(() if number else torch.OutOfMemoryError):
            if number or not (fix or options["card"] == AMPLE):
                trainer.step(options["rows"] * times)


def meets_longer_batches():
    trainer = Trainer()
    for number in range(options["steps"]):
        trainer.step(options["rows"] + 350 * number + 611 * (number % 3))


def leaves_holes():
    """Each table is made in a larger block's segment, and leaves too little for a long batch."""
    trainer, tables = Trainer(), []
    for number, rows in enumerate([2048, 2048, 2048, 2048, 8192, 8192]):
        trainer.step(rows)
        if number == 1:
            torch.cuda.empty_cache()
            for _ in range(12):
                block(70)
                tables.append(block(36))


def has_a_fraction():
    if fix != "raise_limit":
        torch.cuda.set_per_process_memory_fraction(0.2)
    return block(options["size"])


def validates():
    trainer = Trainer().train()
    with torch.set_grad_enabled(fix != "no_grad"):
        return [trainer.predict(512).mean() for _ in range(120)]


@torch.no_grad()
def gather(trainer):
    results = trainer.predict(8192)
    for _ in range(90):
        piece = trainer.predict(8192)
        results = piece if fix == "keep_less" else torch.cat([results, piece])  # line: join


def joins_results():
    gather(Trainer().train())


def keeps_a_block_a_step():
    trainer, kept = Trainer(), []
    for _ in range(60):
        trainer.step(options["rows"])
        kept.append(block(96))  # line: kept
        if fix == "keep_less":
            kept.clear()


def keeps_an_error():
    trainer = Trainer().train()
    try:
        trainer.step(options["rows"] * 6)
    except torch.OutOfMemoryError as error:
        sys.last_value = None if fix == "let_go" else error
    trainer.train()


def keeps_a_checkpoint():
    trainer, file = Trainer(), io.BytesIO()
    torch.save([torch.zeros(4 * MiB) for _ in range(12)], file)
    loaded = []
    for _ in range(6):
        loaded += torch.load(io.BytesIO(file.getvalue()), map_location="cuda")  # line: loaded
    if fix == "let_go":
        loaded.clear()
    trainer.train()


def pins_pages():
    torch._C._accelerator_setAllocatorSettings("expandable_segments:True")
    if fix == "lasting_tensors_first":
        lasting = [block(8) for _ in range(200)]
        [block(8) for _ in range(200)]
    else:
        lasting = [block(8) for _ in range(400)][::2]
    return lasting, block(1500)


def leaves_a_piece_on_a_stream():
    with torch.cuda.stream(None if fix == "free_stranded" else torch.cuda.Stream()):
        block(2800)
        held = block(400)
    return held, block(1500)


def calls_the_driver():
    block(3000)
    if fix == "empty_cache":
        torch.cuda.empty_cache()
    driver = ctypes.CDLL("libcuda.so.1")
    address = ctypes.c_uint64()
    if driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(2000 * MiB)):
        raise torch.OutOfMemoryError
    driver.cuMemFree_v2(address)


def be_child(settings):
    if fix == "expandable_segments":
        torch._C._accelerator_setAllocatorSettings("expandable_segments:True")
    fitted = False
    try:
        globals()[case]()
        fitted = True
    except torch.OutOfMemoryError:
        pass
    line = {"pid": os.getpid(), "fix": fix, "fitted": fitted, **settings}
    print(json.dumps({**line, "peak": torch.cuda.max_memory_allocated()}), flush=True)
    os._exit(0 if fitted else options["status"])


def attempt(action=None, message="", **settings):
    """Returns the child's report."""
    global fix, share
    if not (pid := os.fork()):
        fix, share = action, 1
        if action == "smaller_batch":
            found = re.search(r"at most (\d+)%", message)
            share = int(found[1]) / 100 if found else 0.5
        options.update(settings)
        os.environ["SIM_CAPACITY"] = str(options["card"] * MiB)
        be_child(settings)
    os.waitpid(pid, 0)
    (path,) = Path(os.environ["MEMTRACK_OUTPUT"]).glob(f"*.{pid}.json")
    return json.loads(path.read_text())


advice = attempt()["advice"]
for row in advice:
    attempt(row["action"], row["message"])
if options.get("ample"):
    attempt(card=AMPLE)
if options.get("expand") and all(row["action"] != "expandable_segments" for row in advice):
    attempt("expandable_segments")
