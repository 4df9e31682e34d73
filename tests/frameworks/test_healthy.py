"""A job with nothing wrong gets no finding."""

import shutil

import pytest
from support.harness import BUILD, CACHE, device, named, require
from support.pytorch import ALLOCATORS, counters, run_pytorch

pytestmark = pytest.mark.slow


def check_no_findings(job):
    (printed,) = counters(job)
    # The tensors were seen, so there was something to misjudge.
    assert device(job.report)["allocated"]["peak"] >= printed["devices"][0]["max_memory_allocated"]
    assert [finding["message"] for finding in job.report["findings"]] == []


@pytest.mark.simulator
@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.parametrize("case", ["training", "inference"])
def test_pytorch_beside_a_library_that_keeps_its_handle(run, tmp_path, case, allocator):
    # By a version that PyTorch does not load, which would lead to its stand-in.
    library = shutil.copy(BUILD / "frameworks" / "libbeside.so", tmp_path / "libcublas.so.11")
    job = run_pytorch(run, "healthy.py", case, library, allocator=allocator)
    assert named(device(job.report)["owners"])["cublas"] == 8 << 20
    check_no_findings(job)


def test_hugging_face(run):
    model = require(CACHE / "distilgpt2" / "model.safetensors", "torch").parent
    env = {"CUDA_VISIBLE_DEVICES": 0}
    check_no_findings(run_pytorch(run, "fine_tune.py", model, "--steps", 70, env=env))
