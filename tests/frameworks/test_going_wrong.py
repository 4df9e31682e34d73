"""Faults planted in a real PyTorch script, on a device of 16 GiB."""

import pytest
from support.harness import BUILD, LIBRARY, GiB, MiB, device
from support.pytorch import SCRIPTS, run_pytorch
from support.traces import check_traces_match_reports

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

ALLOCATORS = [None, "expandable_segments:True", "backend:cudaMallocAsync"]
MIG = {
    "env": {"CUDA_VISIBLE_DEVICES": "MIG-b0b0b0b0-b0b0-b0b0-b0b0-b0b0b0b0b0b0"},
    "preload": (BUILD / "frameworks" / "libunreport.so", LIBRARY),
}
EXTENSION = BUILD / "integration" / "findings" / "libextension.so"


def planted(name):
    lines = (SCRIPTS / "go_wrong.py").read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"# planted: {name}"))


def check_leads_with(job, name, *expected):
    findings = job.report["findings"]
    assert [(finding["kind"], finding["bytes"]) for finding in findings] == list(expected)
    assert all(f"go_wrong.py:{planted(name)}" in finding["message"] for finding in findings)
    lead = "  Cause  " if expected[0][0] == "oom" else expected[0][0]
    assert job.stderr.rsplit("(pid ", 1)[1].splitlines()[2].startswith(lead)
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


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_out_of_memory_on_a_mig_instance(run, allocator):
    job = run_pytorch(run, "go_wrong.py", "asserts_on_nvml", allocator=allocator, **MIG)
    (oom,) = job.report["findings"]
    assert oom["kind"] == "oom" and (oom["count"] == 1 or allocator == ALLOCATORS[2])
    assert job.stderr.count("ran out of device memory") == 1
    assert f"go_wrong.py:{planted('asserts_on_nvml')}" in oom["message"]
    assert oom["live"]["sites"][0]["current"] == 10 * GiB and oom["cached"] < 32 * MiB
    if allocator == ALLOCATORS[1]:  # all that was left, in pages of 20 MiB
        assert 5 * GiB < oom["bytes"] < 6 * GiB and "or more" in oom["message"]
    else:
        assert oom["bytes"] == 7 * GiB
    check_traces_match_reports(job)


@pytest.mark.parametrize("allocator", ALLOCATORS[:2])
def test_a_retry_that_succeeds_on_a_mig_instance(run, allocator):
    job = run_pytorch(run, "go_wrong.py", "recovers_beside_a_tensor", allocator=allocator, **MIG)
    assert device(job.report)["calls"]["failed"] > 0
    assert job.report["findings"] == [] and "ran out" not in job.stderr


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_workspace_that_is_halved_until_it_fits(run, allocator):
    job = run_pytorch(run, "go_wrong.py", "halves_a_workspace", 32768, 1, allocator=allocator)
    assert device(job.report)["calls"]["failed"] >= 3
    assert job.report["findings"] == [] and "ran out" not in job.stderr
    check_traces_match_reports(job)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_workspace_that_never_fits(run, allocator):
    job = run_pytorch(run, "go_wrong.py", "halves_a_workspace", 32768, 8192, allocator=allocator)
    (oom,) = job.report["findings"]
    assert (oom["kind"], oom["bytes"]) == ("oom", 32 * GiB) and oom["count"] >= 3


@pytest.mark.parametrize(
    ("allocator", "stacks"),
    [*((allocator, "all") for allocator in ALLOCATORS), (None, "python"), (None, "off")],
)
def test_a_tensor_that_a_script_halves_until_it_fits(run, allocator, stacks):
    """The script was given the error, as in a search for the batch size."""
    variables = {"MEMTRACK_STACKS": stacks}
    job = run_pytorch(run, "go_wrong.py", "halves_a_tensor", allocator=allocator, env=variables)
    assert device(job.report)["allocated"]["peak"] == 10 * GiB
    assert {finding["kind"] for finding in job.report["findings"]} == {"oom"}
    assert job.report["findings"][0]["bytes"] == 40 * GiB


def test_the_first_tensor_on_a_full_card(run):
    taken = 16 * GiB - 100 * MiB
    job = run_pytorch(run, "go_wrong.py", "first_tensor", env={"SIM_OCCUPIED": taken}, status=1)
    assert check_leads_with(job, "first_tensor", ("oom", 0))["other_processes"] == taken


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
