"""Small jobs whose roles and steps are known from how they are written."""

import contextlib
import functools
import json
import sys

import memtrack
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint_sequential

WIDTH, LAYERS, BATCH, STEPS = 1024, 6, 4096, 6
HUGE_BATCH = 3 << 18  # each activation takes 3 GiB


def train(model, batches, passes=1, after_pass=lambda: None):
    optimizer = torch.optim.AdamW(model.parameters())
    for batch in batches:
        for _ in range(passes):
            model(torch.randn(batch, WIDTH, device="cuda")).sum().backward()
            after_pass()
        optimizer.step()
        optimizer.zero_grad()


def steady(model):
    train(model, [BATCH] * STEPS, passes=2)


def checkpoints(model):
    halves = functools.partial(checkpoint_sequential, list(model), 2, use_reentrant=False)
    model.forward = halves
    with contextlib.suppress(torch.OutOfMemoryError):
        train(model, [8 * BATCH] * STEPS + [130 * BATCH])


def marked(model):
    train(model, [BATCH] * STEPS, passes=2, after_pass=memtrack.step)


def fails_later(model):
    with contextlib.suppress(torch.OutOfMemoryError):
        train(model, [BATCH] * STEPS + [HUGE_BATCH])


def fails_first(model):
    with contextlib.suppress(torch.OutOfMemoryError):
        train(model, [HUGE_BATCH])


def leave_room(room):
    """Returns a tensor that takes the rest of the device."""
    torch.cuda.empty_cache()
    return torch.empty(torch.cuda.mem_get_info()[0] - room, dtype=torch.uint8, device="cuda")


def fails_in_first_backward(model):
    """The fourth layer's hook fails, when the two after it have their gradients."""
    hidden = model[:8](torch.randn(BATCH, WIDTH, device="cuda"))
    hidden.register_hook(lambda _: torch.empty(1 << 40, device="cuda"))
    with contextlib.suppress(torch.OutOfMemoryError):
        model[8:](hidden).sum().backward()
    return {"gradients": sum(it.grad.nbytes for it in model.parameters() if it.grad is not None)}


def fails_in_first_update(model):
    """Adam's state fits, but not the copy of one half of it that the update takes."""
    optimizer = torch.optim.AdamW(model.parameters())
    model(torch.randn(8, WIDTH, device="cuda")).sum().backward()
    ballast = leave_room(44 << 20)
    with contextlib.suppress(torch.OutOfMemoryError):
        optimizer.step()
    state = [value for it in optimizer.state.values() for value in it.values() if value.is_cuda]
    return {"optimizer": sum(it.nbytes for it in state), "ballast": ballast.nbytes}


def serves(model):
    with torch.inference_mode():
        for _ in range(STEPS):
            model(torch.randn(BATCH, WIDTH, device="cuda"))


def explains_once(model):
    model(torch.randn(8, WIDTH, device="cuda")).sum().backward()
    model.zero_grad()
    cache = torch.empty(1 << 28, device="cuda")
    serves(model)
    del cache


def closes(model):
    def closure():
        optimizer.zero_grad()
        loss = model(torch.randn(BATCH, WIDTH, device="cuda")).softmax(0).square().sum()
        loss.backward()
        return loss

    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(STEPS):
        optimizer.step(closure)


def holds_data(model):
    data = [torch.empty(WIDTH, WIDTH, device="cuda") for _ in range(50)]
    steady(model)
    del data


def penalises(model):
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(STEPS):
        batch = torch.randn(BATCH, WIDTH, device="cuda", requires_grad=True)
        (slope,) = torch.autograd.grad(model(batch).sum(), batch, create_graph=True)
        slope.square().sum().backward()
        optimizer.step()
        optimizer.zero_grad()


def keeps_outputs(model):
    kept = []
    model.register_forward_hook(lambda _, __, output: kept.append(output.detach()))
    train(model, [BATCH] * 100)


def grows(model):
    kept = []
    train(model, [BATCH] * 100, 2, lambda: kept.append(torch.empty(1 << 20, device="cuda")))


def never_steps(model):
    kept = []
    for _ in range(100):
        model(torch.randn(BATCH, WIDTH, device="cuda")).sum().backward()
        kept.append(torch.empty(1 << 20, device="cuda"))


if __name__ == "__main__":
    layers = [layer for _ in range(LAYERS) for layer in (nn.Linear(WIDTH, WIDTH), nn.GELU())]
    network = nn.Sequential(*layers).cuda()
    facts = globals()[sys.argv[1]](network) or {}
    print(json.dumps({"weights": sum(it.nbytes for it in network.parameters()), **facts}))
