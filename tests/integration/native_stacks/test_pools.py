"""Pools that cannot be seen into, played by libraries of their names."""

import pytest
from integration.native_stacks.sites import HOST, checked_device, install
from support.harness import MiB

pytestmark = pytest.mark.simulator

PACKAGES = "env/lib/python3.12/site-packages"
JAX = "XLA_PYTHON_CLIENT_ALLOCATOR=platform"
RMM = "rmm.reinitialize(pool_allocator=False)"


@pytest.mark.parametrize(
    ("file", "owner", "switch"),
    [
        (f"{PACKAGES}/jax_plugins/xla_cuda12/xla_cuda_plugin.so", "jax", JAX),
        ("librmm.so", "rmm", RMM),
        (f"{PACKAGES}/rmm/pylibrmm/memory_resource.cpython-312.so", "rmm", RMM),
    ],
)
def test_a_pool_is_marked_and_its_neighbour_is_not(run, tmp_path, file, owner, switch):
    steps = []
    for name, size in ((file, 64), ("libnccl.so.2", 8)):
        steps += ["open", install("caller-shared.so", tmp_path / name), "call", "ask", size]
    job = run(HOST, *steps)
    row = checked_device(job)
    assert row["opaque_pools"] == [
        {"name": owner, "current": 64 * MiB, "at_peak": 64 * MiB, "switch": switch}
    ]
    assert row["allocated"]["peak"] == 72 * MiB
    assert f"64.0 MiB    {owner}, a pool whose contents are not visible" in job.stderr
    assert switch in job.stderr and "8.0 MiB    nccl  " in job.stderr
    assert "8.0 MiB    nccl\n" in job.full_text


ALLOCATORS = [
    "libjax.so",
    "librmm.so",
    "libcupy.so",
    "libpaddle.so",
    "libtensorflow_cc.so.2",
    "_pywrap_tensorflow_internal.so",
    "libonnxruntime.so",
    "libmindspore.so",
    "libtorch_npu.so",
    "torch_memory_saver_hook.so",
    "cumem_allocator.abi3.so",
]


@pytest.mark.parametrize("file", [*ALLOCATORS, "libmine.so", "paddle_demo.so", "myjax.so"])
def test_a_pool_that_grows_is_judged_alike_under_every_frameworks_name(run, tmp_path, file):
    library = install("caller-shared.so", tmp_path / file)
    job = run(HOST, "open", library, *["call", "ask", 2, "scratch"] * 80)
    found = {finding["kind"]: finding["bytes"] for finding in job.report["findings"]}
    assert found.keys() == (set() if file in ALLOCATORS else {"growth", "leak"})
    assert found.get("leak", 160 * MiB) == 160 * MiB
