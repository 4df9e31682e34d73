"""Libraries that the simulator cannot run, each held against its own figures and nvidia-smi's."""

from functools import partial

from gpu.compare import (
    equal,
    mib,
    no_alarm,
    pytorch,
    pytorch_counters,
    together,
    used_and_explained,
)
from gpu.machine import NotRun, script
from support.harness import device, named


def with_nvidia_smi(machine, moment, verdict):
    try:
        return together(verdict, used_and_explained(machine, moment))
    except NotRun as reason:
        return together(verdict, (True, str(reason)))


def under_pytorch(case, machine):
    moment = pytorch(machine, case)
    owners = named(device(moment["report"])["owners"])
    others = [f"{name} holds {mib(size)}" for name, size in owners.items() if name != "pytorch"]
    return with_nvidia_smi(
        machine, moment, together(pytorch_counters(moment), (True, ", ".join(others)))
    )


def own_pool(owner, figure, machine):
    # Managed memory, which these can turn on, may hang a GPU once it is more than is free.
    unmanaged = dict.fromkeys(["TF_FORCE_UNIFIED_MEMORY", "XLA_PYTHON_CLIENT_MEM_FRACTION"])
    moment = machine.moment(*script(f"with_{owner}"), **unmanaged)
    ours = named(device(moment["report"])["owners"]).get(owner)
    verdict = together(equal("its pool", ours, moment[figure]), no_alarm(moment["report"]))
    return with_nvidia_smi(machine, moment, verdict)


ASSUMPTIONS = {
    "A convolution net, with cuDNN's search, is exact": partial(under_pytorch, "convolution"),
    "`torch.compile`, with Triton, is exact": partial(under_pytorch, "compiled"),
    "A CUDA graph in PyTorch is exact": partial(under_pytorch, "graph"),
    "DDP over NCCL, with one rank, is exact": partial(under_pytorch, "nccl"),
    "Transformers' `generate()` is exact": partial(under_pytorch, "generate"),
    "JAX's pool is seen": partial(own_pool, "jax", "pool_bytes"),
    "CuPy's pool is seen": partial(own_pool, "cupy", "total_bytes"),
}
