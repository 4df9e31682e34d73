"""search_under_load.py ROUNDS SECONDS: asks for holders in every way while threads train.

Each round is a child. What it saw of the searches goes to standard error, since the output must be
the same without the library.
"""

import contextlib
import gc
import itertools
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections import Counter

import memtrack
import torch
import torch._dynamo  # checkpointing imports it
from torch.autograd import Variable
from torch.autograd.graph import saved_tensors_hooks
from torch.utils.checkpoint import checkpoint

TRACKED = "libmemtrack" in os.environ.get("LD_PRELOAD", "")
seen = Counter()


def leaf():
    return torch.empty(64, 1024, device="cuda", requires_grad=True)


def chain(x):
    for _ in range(8):
        x = x.sin() * x
    return x


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        context.extra = x * 2
        return x * x

    @staticmethod
    def backward(context, gradient):
        return gradient * context.saved_tensors[0] * context.extra


def hooked(x):
    with saved_tensors_hooks(lambda saved: [saved.detach()], lambda packed: packed[0]):
        y = chain(x)
    y.register_hook(lambda gradient: gradient * 2)
    y.grad_fn.register_prehook(lambda gradients: None)
    return y


def in_place(x):
    y = x * 2
    view = y[:8]
    y[8:].sin_()
    view.mul_(x[:8])
    return chain(y)


FORWARDS = [
    chain,
    hooked,
    in_place,
    lambda x: Square.apply(chain(Square.apply(x))),
    lambda x: checkpoint(chain, x, use_reentrant=False),
    lambda x: checkpoint(chain, x, use_reentrant=True),
]


def run_engine(loss):
    gradients = (torch.ones_like(loss),)
    Variable._execution_engine.run_backward(
        (loss,), gradients, False, False, (), allow_unreachable=True, accumulate_grad=True
    )


def on_this_thread(loss):
    with torch.autograd.set_multithreading_enabled(False):
        loss.backward()


def twice(loss):
    loss.backward(retain_graph=True)
    loss.backward()


BACKWARDS = [torch.Tensor.backward, run_engine, on_this_thread, twice, run_engine]


def train(turn):
    x = leaf()
    loss = FORWARDS[turn % len(FORWARDS)](x).sum()
    BACKWARDS[turn % len(BACKWARDS)](loss)
    assert x.grad.shape == x.shape
    time.sleep(turn % 4 * 0.002)  # so that a search can begin between passes


def infer(turn):
    FORWARDS[turn % len(FORWARDS)](leaf())
    time.sleep(0.001)


def build_tuples(turn):
    """One that is being filled can be resized only while nothing else refers to it."""
    assert len(tuple(time.sleep(0) or [] for _ in range(200))) == 200
    time.sleep(0.001)


def train_in_a_new_thread(turn):
    start(train, turn).join()


def fail(turn):
    with contextlib.suppress(torch.OutOfMemoryError):
        chain(leaf()).expand(1 << 24, -1, -1).contiguous()
        raise AssertionError("it fitted")
    time.sleep(0.02)


def ask(turn):
    for row in memtrack.holders():
        if row["path"] == "witness":
            seen[row["via"]] += 1
    time.sleep(turn % 3 * 0.05)


def send_signal(turn):
    if TRACKED:
        os.kill(os.getpid(), signal.SIGUSR1)
    time.sleep(0.3)


def fork(turn):
    child = os.fork()
    if not child:
        try:
            os._exit(7 + len(memtrack.holders()))  # its parent's memory is not its own
        finally:
            os._exit(1)
    time.sleep(0.3)
    statuses = [7]
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        # CPython itself can leave the child waiting for a lock that another thread had.
        os.kill(child, signal.SIGKILL)
        statuses.append(-signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in statuses


def start(function, *arguments, daemon=False):
    thread = threading.Thread(target=function, args=arguments, daemon=daemon)
    thread.start()
    return thread


def repeat(function, stop):
    for turn in itertools.count():
        function(turn)
        if stop.is_set():
            return


@contextlib.contextmanager
def meanwhile(*functions):
    stop = threading.Event()
    threads = [start(repeat, function, stop) for function in functions]
    try:
        yield
    finally:
        stop.set()
    for thread in threads:
        thread.join()


def ask_during_a_pass():
    """The pass cannot end before the search has, so its graphs cannot be read."""
    x = leaf()
    x.register_hook(lambda _: start(ask, 0).join())
    run_engine(chain(x).sum())


def kept_beyond(level):
    """A search that a signal began may still be running, and holding what it has met."""
    for _ in range(100):
        if torch.cuda.memory_allocated() == level:
            break
        time.sleep(0.05)
        gc.collect()
    return torch.cuda.memory_allocated() - level


def one_round(number, seconds):
    """Two rounds in three have one way alone, so that their reports show that it searched."""
    global witness
    witness = chain(torch.empty(4 << 20, device="cuda", requires_grad=True)).sum()
    level = torch.cuda.memory_allocated()
    ways = [fail, send_signal, ask], [fail], [send_signal]
    asking = ways[number % 3]
    if ask in asking:
        with meanwhile(infer):
            ask(0)
            ask_during_a_pass()
    with meanwhile(train, train_in_a_new_thread, infer, build_tuples, fork, *asking):
        time.sleep(seconds)
    print("kept", kept_beyond(level), flush=True)
    print(json.dumps({"round": number, "pid": os.getpid(), **seen}), file=sys.stderr)
    if asking != [fail]:  # to exit in the middle of a search
        start(repeat, asking[-1], threading.Event(), daemon=True)
        time.sleep(number * 0.013 % 0.1)
    sys.exit(5)


if __name__ == "__main__":
    threading.excepthook = lambda failure: traceback.print_exception(*failure[:3], file=sys.stdout)
    sys.setswitchinterval(1e-4)
    for number in range(int(sys.argv[1])):
        if not (child := os.fork()):
            one_round(number, float(sys.argv[2]))
        print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
