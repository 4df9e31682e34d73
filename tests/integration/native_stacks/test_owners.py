"""Whose memory it is: by file, by folder, or by the symbols of a library that was linked in."""

import sys

import pytest
from integration.native_stacks.sites import HOST, checked_device, install, site
from support.harness import MiB, named

ROUTES = ["driver", "shared", "renamed", "static"]
PACKAGES = "env/lib/python3.12/site-packages"
FILES = {
    "libc10_cuda.so": "pytorch",
    "libtorch_cuda.so": "pytorch",
    "libnccl.so.2": "nccl",
    f"{PACKAGES}/cupy_cuda12x.libs/libnccl-1a2b3c4d.so.2.19": "nccl",
    "libcublas.so.13": "cublas",
    f"{PACKAGES}/paddle/libs/libcublasLt.so.12": "cublas",
    "libcudnn_graph.so.9": "cudnn",
    "libcufft.so.12": "cufft",
    f"{PACKAGES}/cupy_backends/cuda/api/runtime.cpython-312.so": "cupy",
    "checkout/cupy/cuda/memory.so": "cupy",
    f"{PACKAGES}/jax_plugins/xla_cuda12/xla_cuda_plugin.so": "jax",
    f"{PACKAGES}/jaxlib/xla_extension.so": "jax",
    f"{PACKAGES}/paddle/base/libpaddle.so": "paddle",
    "home/.triton/cache/ABC/cuda_utils.so": "triton",
    "libnvinfer.so.10": "tensorrt",
    "libmine.so": "libmine.so",
    "libtorchvision.so": "libtorchvision.so",
    "libcudaq.so": "libcudaq.so",
    "envs/paddle/lib/libz.so.1": "libz.so.1",
    "envs/paddle/lib/libffi.so.8": "host",
    f"{PACKAGES}/tensorflow/libtensorflow_framework.so.2": "tensorflow",
    f"{PACKAGES}/onnxruntime/capi/libonnxruntime_providers_cuda.so": "onnxruntime",
    f"{PACKAGES}/libcudf/lib64/libcudf.so": "rmm",
    f"triton/{PACKAGES}/mine/ops.so": "ops.so",
}
OWNERS = ["nccl", "cublas", "cudnn", "cufft", "pytorch", "cupy", "jax", "paddle", "triton"]
LINKED_IN = {f"ask_{owner}": owner for owner in [*OWNERS, "tensorrt"]}
LINKED_IN.update(ask_nccl_proxy="nccl", ask_cublas_for_cudnn="cublas", ask=None, ask_lookalike=None)

# A static runtime here is the simulator's.
pytestmark = pytest.mark.simulator


def check_owners(job, expected):
    """The nth call asked for n times 2 MiB."""
    sizes = range(2, 2 * len(expected) + 1, 2)
    assert [site(job, size)["owner"] for size in sizes] == expected
    totals = dict.fromkeys(expected, 0)
    for owner, size in zip(expected, sizes):
        totals[owner] += size * MiB
    assert named(checked_device(job)["owners"]) == totals


@pytest.mark.parametrize("route", ROUTES)
def test_by_path(run, tmp_path, route):
    steps = []
    for number, name in enumerate(FILES, 1):
        steps += ["open", install(f"caller-{route}.so", tmp_path / name), "call", "ask", 2 * number]
    check_owners(run.unharmed(HOST, *steps), list(FILES.values()))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("name", "own"), [("big.so", "big.so"), ("libtorch_cuda.so", "pytorch")])
def test_linked_into_a_bigger_library(run, tmp_path, route, name, own):
    steps = ["open", install(f"caller-{route}.so", tmp_path / name)]
    for number, function in enumerate(LINKED_IN, 1):
        steps += ["call", function, 2 * number]
    check_owners(run.unharmed(HOST, *steps), [owner or own for owner in LINKED_IN.values()])


@pytest.mark.parametrize("route", ROUTES)
def test_the_text_names_the_caller_of_the_runtime(run, tmp_path, route):
    job = run(HOST, "open", install(f"caller-{route}.so", tmp_path / "big.so"), "call", "ask", 2)
    assert " request " in job.stderr
    assert "cudaMalloc" not in job.stderr


def test_a_program_is_its_own_owner(run, tmp_path):
    program = install("frames", tmp_path / "triton" / "solver")
    assert site(run(program, "plain"), 6)["owner"] == "solver"


@pytest.mark.parametrize(
    ("path", "owner"), [(f"{PACKAGES}/tiny/runtime/ops.py", "tiny"), ("train.py", "train.py")]
)
def test_a_call_through_ctypes_is_the_python_codes(run, tmp_path, path, owner):
    script = tmp_path / path
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(
        "import ctypes as c\n"
        "assert not c.CDLL('libcudart.so.13').cudaMalloc(c.byref(c.c_void_p()), 2 << 20)"
    )
    assert named(checked_device(run(sys.executable, script))["owners"]) == {owner: 2 * MiB}
