"""A small transformer's training, in each of PyTorch's allocator modes."""

from functools import partial

from gpu.compare import ALLOCATORS, pytorch, pytorch_counters, used_and_explained


def counters(allocator, machine):
    return pytorch_counters(pytorch(machine, "transformer", allocator))


def nvidia_smi(allocator, machine):
    return used_and_explained(machine, pytorch(machine, "transformer", allocator))


ASSUMPTIONS = {}
for setting in ALLOCATORS:
    mode = f"`{setting}`" if setting else "the default allocator"
    ASSUMPTIONS[f"Totals equal PyTorch's counters with {mode}"] = partial(counters, setting)
    ASSUMPTIONS[f"`nvidia-smi`'s figure is explained with {mode}"] = partial(nvidia_smi, setting)
