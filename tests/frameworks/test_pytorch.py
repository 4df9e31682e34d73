"""Unchanged PyTorch jobs, held against PyTorch's own counters and the simulator's books."""

import pytest
from support.harness import ON_GPU, device, named
from support.pytorch import (
    ALLOCATORS,
    EXPANDABLE,
    counters,
    held_by_cublas,
    pytorch_peak,
    run_pytorch,
)

pytestmark = pytest.mark.slow


def check_totals(job, report, printed):
    for expected in printed["devices"]:
        row = device(report, expected["index"])
        # PyTorch 2.11, which a GPU machine may have, leaves graph memory out of its counter.
        left_out = [0, named(row["kinds"], "at_peak").get("graph", 0)] if ON_GPU else [0]
        assert expected["max_memory_reserved"] > 0
        assert pytorch_peak(row) - expected["max_memory_reserved"] in left_out
        if "graph" not in named(row["kinds"]):
            assert (
                row["allocated"]["peak"] - held_by_cublas(row) == expected["max_memory_allocated"]
            )
        elif not ON_GPU:
            # PyTorch adds the pool's peak to that of graph memory, though they come apart in time.
            books = job.books(printed["pid"])["devices"][expected["index"]]
            assert row["allocated"]["peak"] == books["allocated"]["peak"]
        if not ON_GPU:
            books = job.books(printed["pid"])["devices"][expected["index"]]
            assert row["reserved"]["current"] == books["reserved"]["current"]
    assert report["exact"], report["notes"]


def check_single_process(job):
    (printed,) = counters(job)
    assert len(job.reports) == 1
    check_totals(job, job.report, printed)
    return printed


@pytest.mark.simulator
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_the_books_agree_with_pytorch_without_the_library(run, allocator):
    job = run_pytorch(run, "train.py", allocator=allocator, preload=())
    (expected,) = counters(job)[0]["devices"]
    assert job.books()["devices"][0]["reserved"] == {
        "current": expected["memory_reserved"],
        "peak": expected["max_memory_reserved"],
    }


@pytest.mark.parametrize(("allocator", "kind"), ALLOCATORS.items())
def test_training(run, allocator, kind):
    job = run_pytorch(run, "train.py", allocator=allocator)
    check_single_process(job)
    kinds = named(device(job.report)["kinds"], "at_peak")
    assert max(kinds, key=kinds.get) == kind


def test_two_devices(run):
    if ON_GPU and pytest.importorskip("torch").cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    job = run_pytorch(run, "train.py", "--devices", 2)
    assert len(check_single_process(job)["devices"]) == 2
    # PyTorch also puts a context on each of the other devices.
    assert [row["index"] for row in job.report["devices"] if row["reserved"]["peak"]] == [0, 1]


def test_forked_loader_workers_with_pinned_memory(run):
    job = run_pytorch(run, "train.py", "--workers", 2)
    check_single_process(job)
    assert job.report["pinned"]["peak"] >= 16 * 129 * 8  # one batch of tokens
    if not ON_GPU:
        books = job.books()["pinned"]
        assert {key: job.report["pinned"][key] for key in books} == books


def test_two_ranks_under_torchrun(run):
    job = run_pytorch(run, "train.py", ranks=2)
    ranks = {printed["pid"]: printed for printed in counters(job)}
    assert sorted(report["process"]["rank"] for report in job.reports) == [0, 1]
    for report in job.reports:
        printed = ranks[report["process"]["pid"]]
        assert report["process"]["rank"] == printed["rank"]
        check_totals(job, report, printed)


@pytest.mark.fills_the_card
def test_a_refused_request_under_expandable_segments_leaves_the_peak_alone(run):
    job = run_pytorch(run, "ask_too_much.py", allocator=EXPANDABLE)
    before = check_single_process(job)["peak_before"]
    row = device(job.report)
    assert pytorch_peak(row) == before
    assert named(row["kinds"], "at_peak")["vmm"] == before
    assert row["calls"]["failed"] > 0
    if not ON_GPU:
        # The hazard did arise: PyTorch filled most of the device before it gave up.
        assert job.books()["devices"][0]["reserved"]["peak"] > row["capacity"] // 2


@pytest.mark.parametrize(
    ("tool", "allocator"),
    [*(("graph", allocator) for allocator in ALLOCATORS), ("profiler", None), ("snapshot", None)],
)
def test_the_tools_of_pytorch_still_work(run, tool, allocator):
    printed = check_single_process(run_pytorch(run, "use_tools.py", tool, allocator=allocator))
    assert printed["seen"] == printed["asked"]
