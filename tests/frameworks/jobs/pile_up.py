"""Jobs that keep too much, and their lookalikes. The line at fault in each ends with its name.

A case that takes `fixed` can also follow memtrack's advice.
"""

import collections
import contextlib
import copy
import gc
import random
import time

import torch
from each_in_a_child import run_cases
from torch import nn
from torch.utils.checkpoint import checkpoint

ROUNDS, ROWS, WIDTH = 10, 8192, 1024  # a batch is 32 MiB


def batch(rows=ROWS):
    return torch.empty(rows, WIDTH, device="cuda")


def network(depth=4):
    with torch.device("cuda"):
        return nn.Sequential(
            *(m for _ in range(depth) for m in (nn.Linear(WIDTH, WIDTH), nn.GELU()))
        )


def encoder(depth=4):
    layer = nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, batch_first=True, device="cuda")
    return nn.TransformerEncoder(layer, depth, enable_nested_tensor=False)


def train(model, steps=ROUNDS, rows=ROWS):
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(steps):
        output = model(batch(rows))  # training_outputs
        output.square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        yield output


def warm_up(model, steps=3, rows=ROWS):
    collections.deque(train(model, steps, rows), 0)
    return model


def keep(tensor, fixed):
    return tensor.shape if fixed else tensor


def no_grad_if(fixed):
    return torch.no_grad() if fixed else contextlib.nullcontext()


# Growth


def training_outputs(fixed=False):
    return [keep(output.detach(), fixed) for output in train(network(12))]


def in_a_constructor(fixed=False):
    class Record:
        def __init__(self):
            self.copy = batch()  # in_a_constructor

    return [keep(Record().copy, fixed) for _ in train(network())]


def state_dicts(fixed=False):
    model, kept = network(8), []
    for step, _ in enumerate(train(model, 3 * ROUNDS)):
        if step % 3 == 0:
            state = copy.deepcopy(model.state_dict())  # state_dicts
            kept.append(len(state) if fixed else state)
            del state


@torch.no_grad()
def whole_models():
    kept = []
    for _ in range(ROUNDS):
        kept.append(network(8))  # whole_models
        kept[-1](batch())


@torch.no_grad()
def inference_outputs(fixed=False):
    model = network(12)
    return [keep(model(batch()), fixed) for _ in range(ROUNDS)]  # inference_outputs


@torch.no_grad()
def one_input():
    model, rows = network(), batch()
    return [model(rows) for _ in range(ROUNDS)]  # one_input


@torch.no_grad()
def hooked_layers():
    model, kept = network(), []
    for layer in model[1::2]:
        layer.register_forward_hook(lambda _, __, output: kept.append(output))
    for _ in range(ROUNDS):
        model(batch())  # hooked_layers


def no_model():
    return [batch() * 2 for _ in range(ROUNDS)]  # no_model


def one_short_batch():
    return [batch(4 if n == 3 else ROWS) * 2 for n in range(2 * ROUNDS)]  # one_short_batch


def only_pauses():
    kept = []
    for _ in range(ROUNDS):
        kept.append(batch())  # only_pauses
        time.sleep(0.01)


@torch.no_grad()
def after_a_spike():
    model, kept = network(), []
    for rows in (20 * ROWS, ROWS, ROWS, *[ROWS] * ROUNDS):
        kept.append(model(batch(rows)))  # after_a_spike
        if rows > ROWS:
            kept.clear()


def while_accumulating():
    model, kept = network(), []
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
    for _ in range(8):
        for _ in range(4):
            kept.append(batch())  # while_accumulating
            model(kept[-1]).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    with torch.no_grad():
        for _ in range(50):
            model(batch())


def every_epoch():
    model = network()
    for _ in range(3):
        outputs = [output.detach() for output in train(model, 20)]
        del outputs


@torch.no_grad()
def concatenation(fixed=False):
    model, joined = network(), batch(0)
    for _ in range(2 * ROUNDS):
        joined = torch.cat([joined[:0] if fixed else joined, model(batch())])  # concatenation


def detached_outputs():
    model = network()
    return [model(batch()).detach() for _ in range(20)]  # detached_outputs


def huge_rounds():
    return [batch(100 * ROWS) for _ in train(network())]  # huge_rounds


# Unused graphs


def inference(fixed=False):
    model = network(8)
    with no_grad_if(fixed):
        for _ in range(3):
            output = model(batch())  # inference
    return output.shape


def one_call(fixed=False):
    model = encoder(8).eval()
    with no_grad_if(fixed):
        model(batch().view(16, -1, WIDTH))  # one_call


def summed_losses(fixed=False):
    model, total = warm_up(network(3)), 0
    with no_grad_if(fixed):
        for _ in range(2 * ROUNDS):
            total += model(batch()).mean()  # summed_losses


def kept_with_graphs(fixed=False):
    model = network(3)
    with no_grad_if(fixed):
        return [model(batch()) for _ in range(6)]  # kept_with_graphs


def validation(fixed=False):
    model = network(8)
    for _ in range(2):
        warm_up(model, rows=ROWS // 4)
        with no_grad_if(fixed):
            for _ in range(4):
                loss = model(batch(2 * ROWS)).square().mean()  # validation
                loss.item()
        del loss


# Cycles


@torch.no_grad()
def cycles_at(depth, fixed, collect=False):
    model = network(depth)
    for _ in range(40 if collect else 2000):
        holder = [model(batch(512 if not collect else ROWS))]
        holder.append(None if fixed else holder)
        if collect:
            gc.collect(0)
            del holder
            gc.collect(1)


def shallow_cycles(fixed=False):
    cycles_at(1, fixed)


def deep_cycles(fixed=False):
    cycles_at(20, fixed)


def cycles_collected_at_once():
    cycles_at(20, False, collect=True)


# Nothing wrong


def small_losses():
    return [output.mean().detach() for output in train(network(), 200)]


def full_buffer():
    collections.deque((output.detach() for output in train(network(), 40)), 30)


def features_then_training():
    model = network()
    with torch.no_grad():
        features = [model(batch()) for _ in range(40)]
    warm_up(network(1), 5)
    return features


def evaluation_in_every_epoch():
    model = network()
    for _ in range(3):
        warm_up(model)
        with torch.no_grad():
            torch.cat([model(batch()) for _ in range(20)])


def converted_weights():
    shapes = [(WIDTH,), (ROWS, WIDTH)] * 20
    return [torch.empty(shape, device="cuda").half() for shape in shapes]


def frozen_model():
    model = network(8).requires_grad_(False)
    for _ in range(ROUNDS):
        model(batch())


def episodes():
    model = network(2)
    for length in (20, 24, 12):
        total = sum(model(batch(ROWS // 4)).mean() for _ in range(length))
        if length > 12:
            total.backward()


def checkpointed():
    layers = encoder(16).layers
    for _ in range(3):
        hidden = batch().view(16, -1, WIDTH).requires_grad_()
        for layer in layers:
            hidden = checkpoint(layer, hidden, use_reentrant=False)
        hidden.mean().backward()


def adversarial():
    maker, judge = network(), network()
    for _ in range(ROUNDS):
        for _ in range(2):
            judge(maker(batch()).detach()).mean().backward()
        judge(maker(batch())).mean().backward()


@torch.no_grad()
def longer_inputs():
    model = network()
    for rows in range(1024, 65536, 2048):
        output = model(batch(rows))
    return output


@torch.no_grad()
def random_inputs():
    model = network()
    random.seed(0)
    for _ in range(300):
        output = model(batch(random.randrange(1, 8 * ROWS)))
    return output


class Remembers(nn.Linear):
    first = second = None

    def forward(self, rows):
        new = super().forward(rows)
        self.first = new if self.first is None else torch.cat([self.first, new])
        self.second = new if self.second is None else torch.cat([self.second, new])
        return new


@torch.no_grad()
def past_tokens():
    model = nn.Sequential(*(Remembers(WIDTH, WIDTH, device="cuda") for _ in range(4)))
    for _ in range(50):
        model(batch(256))


@torch.no_grad()
def every_layers_output():
    model, kept = encoder(24).eval(), []
    for layer in model.layers:
        layer.register_forward_hook(lambda _, __, output: kept.append(output))
    model(batch().view(16, -1, WIDTH))


def longer_sequence():
    cell = nn.RNNCell(WIDTH, WIDTH, device="cuda")
    for length in (10, 10, 1000):
        hidden = None
        for _ in range(length):
            hidden = cell(batch(), hidden)
        hidden.mean().backward()


def more_views():
    model = network(8)
    for views in (1, 1, 7):
        sum(model(batch()).mean() for _ in range(views)).backward()


def large_kv_cache():
    def allocate_kv_cache():
        return [batch() for _ in range(1000)]

    return network(1), allocate_kv_cache()


def first_pass():
    warm_up(network(100))


def first_pass_by_hand():
    hidden = batch()
    for layer in network(100):
        hidden = hidden + layer(hidden)


if __name__ == "__main__":
    run_cases(globals())
