"""Which library, which tensor and which line, held against what PyTorch itself says."""

import pytest
from support.harness import BUILD, LIBRARY, MiB, device, named
from support.pytorch import (
    ALLOCATORS,
    ASYNC,
    EXPANDABLE,
    SCRIPTS,
    check_sums,
    counters,
    held_by_cublas,
    python_lines,
    pytorch_peak,
    run_pytorch,
)

pytestmark = pytest.mark.slow

LIBRARIES = BUILD / "frameworks"
SMALLEST_BLOCK = 512


def explain(run, *arguments, **options):
    """Returns the report, its row for cuda:0, and what the script printed, all in one dict."""
    job = run_pytorch(run, "explain.py", *arguments, **options)
    (printed,) = counters(job)
    return job.report, device(job.report), {**printed, **printed["devices"][0]}


def check_allocated(row, expected, other=0):
    other += held_by_cublas(row)
    assert row["allocated"]["current"] - other == expected["memory_allocated"] > 0
    assert row["allocated"]["peak"] - other == expected["max_memory_allocated"]


def check_driver_level(row, expected):
    assert pytorch_peak(row) == expected["max_memory_reserved"]
    assert row["allocated"]["peak"] == row["reserved"]["peak"]
    assert row["allocated"]["current"] - held_by_cublas(row) == expected["memory_reserved"]
    assert row["tensor_sites"] == []


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_allocated_equals_the_counters_and_the_shares_add_up(run, allocator):
    report, row, expected = explain(run, "training", allocator=allocator)
    check_allocated(row, expected)
    check_sums(row)
    assert expected["stats"]["allocated"] - held_by_cublas(row) == expected["memory_allocated"]
    assert (
        expected["stats"]["allocated_peak"] - held_by_cublas(row)
        == expected["max_memory_allocated"]
    )
    assert (report["exact"], report["notes"]) == (True, [])


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_several_threads(run, allocator):
    report, row, expected = explain(run, "threads", allocator=allocator)
    check_allocated(row, expected)
    assert report["exact"], report["notes"]


@pytest.mark.simulator
def test_without_caching_each_tensor_reaches_the_driver(run):
    job = run_pytorch(run, "train.py", env={"PYTORCH_NO_CUDA_MEMORY_CACHING": 1})
    row, books = device(job.report), job.books()["devices"][0]
    for word in ("reserved", "allocated"):
        assert {key: row[word][key] for key in books[word]} == books[word]
    assert row["calls"] == books["calls"]
    assert pytorch_peak(row) == books["reserved"]["peak"]
    assert job.report["notes"] == []


def replay_to_peak(trace):
    """Returns the most bytes that were asked for at once, and {address: Python lines} then."""
    live, held, peak, at_peak = {}, 0, 0, {}
    for action, address, size, lines in trace:
        rounded = -(-size // SMALLEST_BLOCK) * SMALLEST_BLOCK
        if action == "alloc":
            live[address] = [tuple(line) for line in lines]
            held += rounded
        else:
            del live[address]
            held -= rounded
        if held > peak:
            peak, at_peak = held, dict(live)
    return peak, at_peak


@pytest.mark.parametrize("allocator", [None, EXPANDABLE])
def test_the_tensors_at_the_peak_are_those_in_the_snapshot(run, allocator):
    _, row, expected = explain(run, "snapshot", allocator=allocator)
    peak, theirs = replay_to_peak(expected["trace"])
    ours = {
        int(block["address"], 16): python_lines(row["tensor_sites"][block["tensor_site"]]["frames"])
        for block in row["blocks_at_peak"]
    }
    assert len({lines[0] for lines in theirs.values() if lines}) > 10
    assert ours == theirs
    assert sum(block["size"] for block in row["blocks_at_peak"]) == expected["max_memory_allocated"]
    if allocator == EXPANDABLE:  # the other may hand out a larger block than was asked for
        assert peak == row["allocated"]["peak"] - held_by_cublas(row)


@pytest.mark.simulator
@pytest.mark.parametrize("allocator", [None, ASYNC])
def test_a_library_with_a_static_runtime_has_its_own_row(run, allocator):
    size = 48 * MiB
    _, row, expected = explain(run, "beside", LIBRARIES / "libbeside.so", size, allocator=allocator)
    assert named(row["owners"])["libbeside.so"] == size
    assert pytorch_peak(row) == expected["max_memory_reserved"]
    check_allocated(row, expected, other=size)
    check_sums(row, other=size)


@pytest.mark.parametrize(("kind", "nvtx"), [("memtrack", None), ("nvtx", "on")])
def test_the_backward_pass_has_a_node_and_the_scope_of_the_main_thread(run, kind, nvtx):
    _, row, expected = explain(run, "scoped", kind, env={"MEMTRACK_NVTX": nvtx})
    scopes = named(row["scopes"])
    assert scopes["weights"] == expected["weights"]
    # Each weight has a gradient of its own size, and autograd's thread has a cuBLAS handle.
    handle = [
        site
        for site in row["sites"]
        if site["owner"] == "cublas" and not python_lines(site["frames"])
    ]
    assert scopes["gradients"] == expected["weights"] + sum(site["current"] for site in handle)
    (gradient,) = (
        site
        for site in row["tensor_sites"]
        if site["current"] == 12 * MiB and not python_lines(site["frames"])
    )
    assert gradient["label"] == "backward AddmmBackward0"


@pytest.mark.simulator
def test_a_stray_context_has_a_python_line(run):
    _, row, expected = explain(run, "stray")
    (context,) = row["contexts"]
    assert (str(SCRIPTS / "explain.py"), expected["line"]) in python_lines(context["frames"])
    assert row["reserved"]["peak"] == 0


@pytest.mark.parametrize("allocator", [None, EXPANDABLE])
def test_a_missing_hook_leaves_the_drivers_totals_and_a_note(run, allocator):
    preload = (LIBRARIES / "libunhook.so", LIBRARY)
    report, row, expected = explain(run, "training", allocator=allocator, preload=preload)
    check_driver_level(row, expected)
    assert [note for note in report["notes"] if "PyTorch" in note]


def test_tensors_switched_off(run):
    report, row, expected = explain(run, "training", env={"MEMTRACK_TENSORS": "off"})
    check_driver_level(row, expected)
    assert report["notes"] == []
