"""hold_in_every_way.py PACKAGE_FOLDER: holds tensors in each way that Python can, a child a case.

Only `asked` can import memtrack. Sizes are in whole 2 MiB, which the allocator does not round.
"""

import contextlib
import gc
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import torch
from torch import nn


def tensor(mebibytes, dtype=torch.float32):
    return torch.empty(mebibytes, (1 << 20) // dtype.itemsize, dtype=dtype, device="cuda")


def say(**facts):
    print(json.dumps(facts), flush=True)


class Trainer:
    def __init__(self):
        self.metrics = {"name": "run", "logits": [tensor(8, torch.float16) for _ in range(5)]}


class Plain:
    pass


class Slotted:
    __slots__ = ("other", "slot")


class Registry:
    items = None


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x


def make_closure():
    memory = tensor(18)
    return lambda: memory


def generate():
    pending = tensor(28)
    yield
    yield pending


def finished_generator():
    """It has no frame any more, but still has its finalizer."""

    async def nothing():
        return
        yield

    hooked, generator = tensor(36), nothing()
    sys.set_asyncgen_hooks(finalizer=lambda _: hooked)
    with contextlib.suppress(StopAsyncIteration):
        generator.__anext__().send(None)
    sys.set_asyncgen_hooks(finalizer=None)
    return generator


class Answer:
    """From 3.13, a constructor that is often called runs above a frame with no function."""

    def __init__(self, ask):
        self.rows = ask()


def fail():
    scratch = tensor(30)
    raise ValueError(scratch.shape)


def caught():
    try:
        fail()
    except ValueError as exception:
        return exception


def wait_holding(holding, may_end):
    theirs = tensor(16)
    holding.set()
    may_end.wait()
    del theirs


def trained():
    model = nn.Sequential(*(nn.Linear(1024, 1024, bias=False, device="cuda") for _ in range(3)))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.empty(8, 1024, device="cuda")).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    return {"model": model, "optimizer": optimizer}


def plant():
    plain, slotted, ring = Plain(), Slotted(), Plain()
    plain.attribute, slotted.slot, Registry.items = tensor(20), tensor(22), tensor(24)
    ring.itself, ring.load = ring, tensor(32)
    weight, stream = tensor(10).requires_grad_(), generate()
    next(stream)
    globals().update(
        kept=[tensor(2) for _ in range(3)],
        remember=make_closure(),
        trainer=Trainer(),
        plain=plain,
        slotted=slotted,
        table={"a secret!": {"ids": tensor(26)}},
        stream=stream,
        corner=tensor(34)[0, :4],
        finished=finished_generator(),
        weight=weight,
        loss=(weight * 2).sin().sin().sin().sin().sin().sum(),
        custom_loss=Square.apply(Square.apply(weight * 2) * 2).sum(),
    )


def asked():
    """Prints the rows, and then what PyTorch frees as each holder lets go."""
    sys.path.append(sys.argv[1])
    import memtrack

    globals().update(trained())
    gc.collect()
    gc.disable()
    globals()["error"] = caught()
    plant()
    holding, may_end = threading.Event(), threading.Event()
    thread = threading.Thread(target=wait_holding, args=(holding, may_end))
    thread.start()
    holding.wait()
    mine = tensor(14)

    levels = {"all": torch.cuda.memory_allocated()}
    for ask in [list] * 100 + [memtrack.holders]:
        rows = Answer(ask).rows

    def note(name):
        levels[name] = torch.cuda.memory_allocated()

    note("search")
    del mine
    note("mine")
    may_end.set()
    thread.join()
    note("theirs")
    Registry.items = None
    note("Registry")
    names = "kept", "remember", "trainer", "plain", "slotted", "table", "stream", "corner", "error"
    for name in *names, "finished":
        del globals()[name]
        note(name)
    gc.collect()
    note("cycle")
    for name in "loss", "custom_loss", "weight", "optimizer", "model":
        del globals()[name]
        gc.collect(0 if "loss" in name else 2)
        note(name)
    sizes = list(levels.values())
    freed = {
        name: before - after for name, before, after in zip(list(levels)[1:], sizes, sizes[1:])
    }
    say(rows=rows, allocated=levels["all"], freed=freed)


def run_out():
    hoard = [tensor(64) for _ in range(4)]
    hoard.append(tensor(1 << 20))


def exit_in_handler(leave):
    batches = [tensor(64) for _ in range(4)]
    try:
        batches.append(tensor(1 << 20))
    except torch.OutOfMemoryError:
        leave(3)


def growth():
    weight, history = tensor(2).requires_grad_(), []
    for _ in range(100):
        weight.sin().sum().backward()
        history.append(tensor(16))
        time.sleep(0.01)


def asleep():
    pillow = [tensor(64) for _ in range(4)]
    Path("asleep").touch()
    time.sleep(600)
    del pillow


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)


def signal_and_kill(child):
    """The kill leaves the report as the signal made it."""
    reports = Path(os.environ["MEMTRACK_OUTPUT"])
    wait_until(Path("asleep").exists)
    time.sleep(0.05)
    os.kill(child, signal.SIGUSR1)
    wait_until(lambda: any("pillow" in r.read_text() for r in reports.glob(f"*.{child}.json")))
    os.kill(child, signal.SIGKILL)


CASES = {
    "asked": asked,
    "uncaught": run_out,
    "sys.exit": lambda: exit_in_handler(sys.exit),
    "os._exit": lambda: exit_in_handler(os._exit),
    "growth": growth,
    "signal": asleep,
}

if __name__ == "__main__":
    say(
        release=torch.__version__.split("+")[0], gil=getattr(sys, "_is_gil_enabled", lambda: True)()
    )
    for case, function in CASES.items():
        child = os.fork()
        if not child:
            function()
            break
        if case == "signal":
            signal_and_kill(child)
        say(case=case, pid=child, status=os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
