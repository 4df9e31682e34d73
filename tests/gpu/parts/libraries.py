"""Libraries with their real kernels, each held against its own figures and nvidia-smi's."""

import os
import re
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
from support.harness import MiB, device, named
from support.pytorch import python_lines, total
from support.xla import sites_of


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


def moment_of(machine, owner, **variables):
    # Managed memory, which these can turn on, may hang a GPU once it is more than is free.
    unmanaged = dict.fromkeys(["TF_FORCE_UNIFIED_MEMORY", "XLA_PYTHON_CLIENT_MEM_FRACTION"])
    return machine.moment(*script(f"with_{owner}"), **unmanaged, **variables)


def cupys_pool(machine):
    moment = moment_of(machine, "cupy")
    ours = named(device(moment["report"])["owners"]).get("cupy")
    verdict = together(equal("its pool", ours, moment["total_bytes"]), no_alarm(moment["report"]))
    return with_nvidia_smi(machine, moment, verdict)


def own_tensors(owner, machine, **variables):
    moment = moment_of(machine, owner, **variables)
    sites = device(moment["report"])["tensor_sites"]
    verdict = together(
        equal("in use", total(sites, "current"), moment["current"]),
        equal("at most", total(sites, "at_peak"), moment["peak"]),
        no_alarm(moment["report"]),
    )
    return with_nvidia_smi(machine, moment, verdict)


def temp_block(machine):
    """A real driver lets the plug-in run a function later, and on another thread."""
    moment = moment_of(machine, "jax")
    sites = sites_of(device(moment["report"]), "jit_step (temp block)")
    calls = total([site for site in sites if python_lines(site["frames"])[1:]], "count")
    return calls == 12, f"{calls} of 12 calls, of {mib(moment['temporary'])} each"


def llamas_buffers(machine):
    if "GPU_CHECK_GGUF" not in os.environ:
        raise NotRun("set GPU_CHECK_GGUF to a model")
    job = machine.run("llama-completion", "-m", os.environ["GPU_CHECK_GGUF"], "-p", "a", "-n", 8)
    logged = dict(re.findall(r"CUDA0 (\w+) buffer size = +(\S+)", job.stderr))
    ours = named(device(job.report)["roles"], "at_peak")
    roles = {"model": "weights", "KV": "kv_cache", "compute": "temporaries"}
    verdicts = (
        (abs(ours[role] / MiB - float(logged[use])) < 0.011, f"{role} {mib(ours[role])}")
        for use, role in roles.items()
    )
    return together(*verdicts, no_alarm(job.report))


ASSUMPTIONS = {
    "A convolution net, with cuDNN's search, is exact": partial(under_pytorch, "convolution"),
    "`torch.compile`, with Triton, is exact": partial(under_pytorch, "compiled"),
    "A CUDA graph in PyTorch is exact": partial(under_pytorch, "graph"),
    "DDP over NCCL, with one rank, is exact": partial(under_pytorch, "nccl"),
    "Transformers' `generate()` is exact": partial(under_pytorch, "generate"),
    "JAX's arrays are exact": partial(own_tensors, "jax"),
    "JAX's temp block has its function and its line": temp_block,
    "JAX's start-up block in the driver's pool is not in use": partial(
        own_tensors, "jax", XLA_PYTHON_CLIENT_ALLOCATOR="cuda_async"
    ),
    "TensorFlow's tensors are exact": partial(own_tensors, "tensorflow"),
    "Paddle's tensors are exact": partial(own_tensors, "paddle"),
    "MindSpore's tensors are exact": partial(own_tensors, "mindspore"),
    "llama.cpp's buffers have their roles": llamas_buffers,
    "CuPy's pool is seen": cupys_pool,
}
