"""Training jobs that each leak in one way, and then let go as their author would.

A case is named LEAK.HOW, where HOW is what brings the search about: `request`, `growth` or
`failure`. The last dies before it can let go, so `recovery` does that after the same failure.
"""

import atexit
import collections
import contextlib
import ctypes
import dataclasses
import functools
import itertools
import json
import os
import queue
import tempfile
import threading
import time

import feature_store
import torch
from each_in_a_child import run_cases
from torch import nn
from torch.nn.functional import mse_loss

ROWS, WIDTH, CLASSES = 1024, 1024, 4096  # an output is 16 MiB, as is the head's weight
STEPS = {"request": 20, "growth": 40, "failure": 1000, "recovery": 1000}
how = None


def say(**facts):
    print(json.dumps({"pid": os.getpid(), **facts}), flush=True)


def run_quickly(cases):
    """Skips Python's last clean-up, which takes each child a second."""
    atexit.register(ctypes.PyDLL(None).exit, 0)
    run_cases(cases)


@contextlib.contextmanager
def letting_go():
    if how == "request":
        import memtrack

        say(rows=memtrack.holders())
    before = torch.cuda.memory_allocated()
    yield
    say(before=before, freed=before - torch.cuda.memory_allocated())


def compute():
    """The simulator's kernels take no time, but growth is to be found while the job runs."""
    if how == "growth":
        time.sleep(0.05)


def network(**more):
    layers = {"body": nn.Linear(16, WIDTH), "head": nn.Linear(WIDTH, CLASSES), **more}
    return nn.Sequential(collections.OrderedDict(layers)).cuda()


def prepare(**more):
    model = network(**more)
    return model, torch.optim.AdamW(model.parameters())


def train(model, optimizer):
    try:
        for _ in range(STEPS[how]):
            output = model(torch.randn(ROWS, 16, device="cuda"))
            output.mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            compute()
            yield output
    except torch.OutOfMemoryError:
        say(at_failure=torch.cuda.memory_allocated())
        if how != "recovery":
            raise


def make_recorder():
    seen = []

    def record(output):
        seen.append(output.detach())
        return len(seen)

    return record


def closure():
    model, optimizer = prepare()
    record = make_recorder()
    for output in train(model, optimizer):
        record(output)
    with letting_go():
        del record


def watch(layer, name):
    activations = collections.defaultdict(list)
    return layer.register_forward_hook(lambda _, __, out: activations[name].append(out.detach()))


def forward_hook():
    model, optimizer = prepare()
    handle = watch(model.head, "head")
    collections.deque(train(model, optimizer), 0)
    with letting_go():
        handle.remove()


class GradientLog:
    def __init__(self):
        self.gradients = []

    def add(self, gradient):
        self.gradients.append(gradient.clone())


def tensor_hook():
    model, optimizer = prepare()
    handle = model.head.weight.register_hook(GradientLog().add)
    collections.deque(train(model, optimizer), 0)
    with letting_go():
        handle.remove()


@functools.lru_cache(maxsize=128)
def causal_mask(length):
    return torch.ones(length, length, device="cuda").tril()


def cached_function():
    model, optimizer = prepare()
    for length, _ in enumerate(train(model, optimizer), 2048):
        causal_mask(length)
    with letting_go():
        causal_mask.cache_clear()


class Prediction:
    def __init__(self, logits):
        self.logits = logits

    @functools.cache  # noqa: B019
    def classes(self):
        return self.logits.shape[1]


def cached_method():
    model, optimizer = prepare()
    for output in train(model, optimizer):
        Prediction(output.detach()).classes()
    with letting_go():
        Prediction.classes.cache_clear()


class Meter:
    values = []

    def update(self, value):
        self.values.append(value)


def class_attribute():
    model, optimizer = prepare()
    for output in train(model, optimizer):
        Meter().update(output.detach())
    with letting_go():
        Meter.values.clear()


@dataclasses.dataclass(frozen=True)
class Result:
    step: int
    logits: torch.Tensor


@dataclasses.dataclass
class State:
    model: nn.Module
    optimizer: torch.optim.Optimizer
    results: list = dataclasses.field(default_factory=list)


def dataclass():
    state = State(*prepare())
    for step, output in enumerate(train(state.model, state.optimizer)):
        state.results.append(Result(step, output.detach()))
    with letting_go():
        state.results.clear()


class Rollout:
    __slots__ = ("length", "observations")

    def __init__(self):
        self.length, self.observations = 0, ()


def slots():
    model, optimizer = prepare()
    rollout = Rollout()
    for output in train(model, optimizer):
        rollout.observations += (output.detach(),)
    with letting_go():
        del rollout.observations


def smoothed(value, earlier=[]):  # noqa: B006
    earlier.append(value)
    return earlier[-3:]


def default_argument():
    model, optimizer = prepare()
    for output in train(model, optimizer):
        smoothed(output.detach())
    with letting_go():
        smoothed.__defaults__[0].clear()


Transition = collections.namedtuple("Transition", "state successor")


def deque():
    model, optimizer = prepare()
    replay = collections.deque(maxlen=100_000)
    for pair in itertools.pairwise(output.detach() for output in train(model, optimizer)):
        replay.append(Transition(*pair))
    with letting_go():
        replay.clear()


def write_at_the_end(inbox):
    unwritten = []
    while (item := inbox.get()) is not None:
        unwritten.append(item)
        inbox.task_done()


def local_of_a_thread():
    model, optimizer = prepare()
    inbox = queue.Queue()
    writer = threading.Thread(target=write_at_the_end, args=(inbox,), daemon=True)
    writer.start()
    for output in train(model, optimizer):
        inbox.put(output.detach())
        inbox.join()
    with letting_go():
        inbox.put(None)
        writer.join()


per_thread = threading.local()


def threading_local():
    model, optimizer = prepare()
    per_thread.outputs = []
    for output in train(model, optimizer):
        per_thread.outputs.append(output.detach())
    with letting_go():
        del per_thread.outputs


def upload(uploads, connected):
    connected.wait()
    while not uploads.empty():
        uploads.get()


def stalled_queue():
    model, optimizer = prepare()
    uploads, connected = queue.Queue(), threading.Event()
    uploader = threading.Thread(target=upload, args=(uploads, connected), daemon=True)
    uploader.start()
    for step, output in enumerate(train(model, optimizer)):
        uploads.put({"step": step, "logits": output.detach()})
    with letting_go():
        connected.set()
        uploader.join()


def with_lookback(outputs):
    window = []
    for output in outputs:
        window.append(output.detach())
        yield window[-2:]


def generator():
    model, optimizer = prepare()
    stream = with_lookback(train(model, optimizer))
    for _ in range(STEPS[how]):
        next(stream)
    with letting_go():
        stream.close()


def views():
    model, optimizer = prepare()
    samples = []
    for output in train(model, optimizer):
        samples.append(output.detach()[0, :4])
    with letting_go():
        samples.clear()


def running_total():
    model, optimizer = prepare()
    held_out = torch.randn(ROWS, 16, device="cuda"), torch.randn(ROWS, CLASSES, device="cuda")
    total_loss = 0
    for _ in train(model, optimizer):
        total_loss += mse_loss(model(held_out[0]), held_out[1])
    with letting_go():
        total_loss = total_loss.item()


class Probe(nn.Module):
    def __init__(self):
        super().__init__()
        self.history = []

    def forward(self, rows):
        self.history.append(rows.detach())
        return rows


def list_in_a_submodule():
    model, optimizer = prepare(probe=Probe())
    collections.deque(train(model, optimizer), 0)
    with letting_go():
        model.probe.history.clear()


def cache_of_a_module():
    model, optimizer = prepare()
    for step, output in enumerate(train(model, optimizer)):
        feature_store.put(f"shard-0/{step}.jpg", output.detach())
    with letting_go():
        feature_store.forget()


def log_to(value, *, records):
    records.append(value)


def partial():
    model, optimizer = prepare()
    log_output = functools.partial(log_to, records=[])
    for output in train(model, optimizer):
        log_output(output.detach())
    with letting_go():
        del log_output


class Snapshot:
    def __init__(self, output, previous):
        self.output, self.previous = output, previous


def linked_history():
    model, optimizer = prepare()
    latest = None
    for output in train(model, optimizer):
        latest = Snapshot(output.detach(), latest)
    with letting_go():
        latest.previous = None


def score(logits):
    probabilities = logits.softmax(1)
    raise ValueError(f"expected 10 classes, not {probabilities.shape[1]}")


def kept_exceptions():
    model, optimizer = prepare()
    errors = []
    for output in train(model, optimizer):
        try:
            score(output.detach())
        except ValueError as error:
            errors.append(error)
    with letting_go():
        errors.clear()


def dtensor():
    from torch import distributed
    from torch.distributed.tensor import Shard
    from torch.distributed.tensor.parallel import ColwiseParallel, parallelize_module
    from torch.testing._internal.distributed.fake_pg import FakeStore

    distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
    style = ColwiseParallel(output_layouts=Shard(1), use_local_output=False)
    model = network()
    parallelize_module(model, distributed.init_device_mesh("cuda", (2,)), {"head": style})
    optimizer = torch.optim.AdamW(model.parameters(), foreach=False)
    sharded_logits = []
    for output in train(model, optimizer):
        sharded_logits.append(output.detach())
    with letting_go():
        sharded_logits.clear()


def trainer_callback():
    from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback
    from transformers import TrainingArguments as Arguments

    class Averaging(TrainerCallback):
        def __init__(self):
            self.snapshots = []

        def on_step_end(self, args, state, control, model, **_):
            self.snapshots.append({k: v.clone() for k, v in model.state_dict().items()})

    model = GPT2LMHeadModel(GPT2Config(vocab_size=8192, n_embd=256, n_layer=1, n_head=4))
    text = [{"input_ids": [1] * 32, "labels": [1] * 32}] * 8 * STEPS[how]
    with tempfile.TemporaryDirectory() as folder:
        arguments = Arguments(folder, num_train_epochs=1, save_strategy="no", disable_tqdm=True)
        trainer = Trainer(model, arguments, train_dataset=text, callbacks=[Averaging()])
        trainer.train()
    with letting_go():
        trainer.remove_callback(Averaging)


def lightning_callback():
    import pytorch_lightning as lightning

    class Classifier(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layers = network()

        def training_step(self, batch):
            compute()
            logits = self.layers(batch)
            return {"loss": logits.mean(), "logits": logits.detach()}

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    class Collector(lightning.Callback):
        def __init__(self):
            self.outputs = []

        def on_train_batch_end(self, trainer, module, outputs, *_):
            self.outputs.append(outputs)

    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    trainer = lightning.Trainer(max_epochs=1, callbacks=[Collector()], **quiet)
    batches = torch.utils.data.DataLoader([torch.zeros(ROWS, 16)] * STEPS[how], batch_size=None)
    trainer.fit(Classifier(), batches)
    with letting_go():
        trainer.callbacks[0].outputs.clear()


class Cases:
    def __getitem__(self, word):
        global how
        leak, how = word.split(".")
        return globals()[leak]


if __name__ == "__main__":
    run_quickly(Cases())
