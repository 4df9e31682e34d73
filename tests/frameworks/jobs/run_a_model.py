"""Ways to load a model and run it with no optimizer. See each_in_a_child.py for the arguments."""

import functools
import io
import tempfile

import safetensors.torch
import torch
from each_in_a_child import run_cases
from torch import nn

WIDTH, DEPTH, CALLS = 1024, 8, 12
MiB = 1 << 20


def network(device="cuda"):
    return nn.Sequential(*(nn.Linear(WIDTH, WIDTH, device=device) for _ in range(DEPTH)))


def rows(count=64):
    return torch.empty(count, WIDTH, device="cuda")


@torch.no_grad()
def answer(model):
    for _ in range(CALLS):
        model(rows())


def one_region():
    with torch.autocast("cuda"):
        answer(network())


def region_for_each_call():
    model = network()
    for _ in range(CALLS):
        batch = rows()
        with torch.no_grad(), torch.autocast("cuda"):
            model(batch)


def mixed_with_gradients():
    model = network()
    for _ in range(CALLS):
        with torch.autocast("cuda"):
            model(rows(8192))


class Twice(torch.autograd.Function):
    @staticmethod
    def forward(_context, values):
        return values * 2


def custom_function():
    model = network().requires_grad_(False)
    for _ in range(CALLS):
        values = rows(8192)
        for layer in model:
            values = layer(Twice.apply(values))


def trained_by_hand():
    weights = [torch.empty(WIDTH, WIDTH, device="cuda", requires_grad=True) for _ in range(DEPTH)]
    for _ in range(4):
        values = rows(8192)
        for weight in weights:
            values = (values @ weight).relu()
        values.sum().backward()
        with torch.no_grad():
            for weight in weights:
                weight -= weight.grad
                weight.grad = None


def saved(what):
    file = io.BytesIO()
    torch.save(what, file)
    file.seek(0)
    return torch.load(file, map_location="cuda", weights_only=False)


def assigned(state):
    model = network("meta")
    model.load_state_dict(state, assign=True)
    return model


def from_a_state_dict():
    answer(assigned(saved(network("cpu").state_dict())))


def from_a_pickle():
    answer(saved(network("cpu")))


def from_safetensors():
    with tempfile.NamedTemporaryFile() as file:
        safetensors.torch.save_file(network("cpu").state_dict(), file.name)
        with safetensors.safe_open(file.name, "pt", device="cuda") as opened:
            state = {name: opened.get_tensor(name) for name in opened.offset_keys()}
    answer(assigned(state))


def with_a_dataset():
    data = saved(torch.empty(32 * MiB, dtype=torch.uint8))
    answer(saved(network("cpu")))
    return data


def beside_a_checkpoint():
    model, checkpoint = network(), saved([network("cpu").state_dict() for _ in range(3)])
    model.load_state_dict(checkpoint[0])
    answer(model)


def allocate_kv_cache(size):
    return [torch.empty(size * MiB // 8, dtype=torch.uint8, device="cuda") for _ in range(8)]


@torch.no_grad()
def serve(size):
    model, head = network(), nn.Linear(WIDTH, 8 * WIDTH, device="cuda")
    head(model(rows(8192))).softmax(-1)  # the profiling run
    torch.cuda.empty_cache()
    cache = allocate_kv_cache(size)
    answer(model)
    return cache


CACHES = {"small_cache": 64, "close_cache": 576, "large_cache": 1024}
run_cases({**globals(), **{name: functools.partial(serve, size) for name, size in CACHES.items()}})
