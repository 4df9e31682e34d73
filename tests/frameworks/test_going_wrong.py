"""Faults planted in a real PyTorch script, on a device of 16 GiB."""

import pytest
from harness import BUILD, GiB, MiB, device
from pytorch import SCRIPTS, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

ALLOCATORS = [None, "expandable_segments:True", "backend:cudaMallocAsync"]
EXTENSION = BUILD / "findings" / "libextension.so"


def planted(name):
    lines = (SCRIPTS / "go_wrong.py").read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"# planted: {name}"))


def check_leads_with(job, name, *expected):
    findings = job.report["findings"]
    assert [(finding["kind"], finding["bytes"]) for finding in findings] == list(expected)
    assert all(f"go_wrong.py:{planted(name)}" in finding["message"] for finding in findings)
    assert job.stderr.rsplit("(pid ", 1)[1].splitlines()[2].startswith(expected[0][0])
    return findings[0]


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_out_of_memory(run, allocator):
    job = run_pytorch(run, "go_wrong.py", "out_of_memory", allocator=allocator)
    (site,) = check_leads_with(job, "out_of_memory", ("oom", 7 * GiB))["live"]["sites"]
    assert site["current"] == 10 * GiB
    assert planted("held") in [frame["line"] for frame in site["frames"]]
    if allocator != ALLOCATORS[2]:
        assert job.stderr.index("ran out of device memory") < job.stderr.index("went on")


def test_a_failure_that_pytorch_recovers_from(run):
    report = run_pytorch(run, "go_wrong.py", "recovers").report
    assert device(report)["calls"]["failed"] == 1
    assert report["findings"] == []


def test_fragmentation(run):
    job = run_pytorch(run, "go_wrong.py", "fragmentation")
    oom = check_leads_with(job, "fragmentation", ("oom", 3 * GiB), ("fragmentation", 7 * GiB))
    assert (oom["cached"], oom["largest_free"]) == (7 * GiB, 1 * GiB)
    assert "expandable_segments:True" in job.report["findings"][1]["message"]


def test_a_leaking_extension(run):
    check_leads_with(run_pytorch(run, "go_wrong.py", "leak", EXTENSION), "leak", ("leak", 8 * MiB))


def test_a_vendors_handle_is_no_leak(run):
    job = run_pytorch(run, "go_wrong.py", "leak", EXTENSION.with_name("libcublas-own.so"))
    assert job.report["findings"] == []


def test_an_operator_that_a_pool_serves(run):
    job = run_pytorch(run, "go_wrong.py", "bypass", EXTENSION, "operator_with_pooled_scratch")
    assert device(job.report)["calls"]["free"] >= 200 and job.report["findings"] == []


def test_a_bypassing_operator(run):
    job = run_pytorch(run, "go_wrong.py", "bypass", EXTENSION)
    assert "200 times" in check_leads_with(job, "bypass", ("bypass", 800 * MiB))["message"]
