"""Idle segments, stranded pieces and the collector, held to PyTorch's snapshot and counters."""

import json

import pytest
from support.harness import BUILD, GiB, KiB, MiB, device
from support.pytorch import (
    ALLOCATORS,
    EXPANDABLE,
    SCRIPTS,
    counters,
    python_lines,
    run_pytorch,
    total,
)

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "use_cache.py"
PAGE = 20 * MiB  # of an expandable segment


def line(name):
    lines = SCRIPT.read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"# line: {name}"))


def passes(frames, name):
    return (str(SCRIPT), line(name)) in python_lines(frames)


def use_cache(run, case, **options):
    """Returns the job and what it printed, once its trace has given the same report."""
    job = run_pytorch(run, SCRIPT, case, **options)
    replay = run(BUILD / "memtrack", "report", "--json", job.output, preload=())
    (replayed,) = json.loads(replay.stdout)["processes"]
    assert essence(replayed) == essence(job.report)
    (printed,) = counters(job)
    return job, printed


def essence(report):
    idle = device(report)["idle_segments"]
    return (
        [(f["kind"], f["bytes"], f.get("reason"), f["message"]) for f in report["findings"]],
        [
            [(row["bytes"], row["segments"], python_lines(row["frames"])) for row in rows]
            for rows in idle.values()
        ],
    )


def kinds(job):
    return [finding["kind"] for finding in job.report["findings"]]


def free_pieces(segments):
    return [
        (size, state, segment)
        for segment in segments
        for state, size in segment["blocks"]
        if state != "active_allocated"
    ]


def idle_sizes(segments):
    return [size for size, _, segment in free_pieces(segments) if size == segment["size"]]


def test_idle_segments_by_line(run):
    job, printed = use_cache(run, "idle")
    idle = device(job.report)["idle_segments"]
    for moment, key, names in [
        ("at_peak", "at_peak", ["first", "second"]),
        ("current", "segments", ["last", "first", "second"]),
    ]:
        # The tensor that the script held to its end has gone by the report.
        rows = [row for row in idle[moment] if moment == "at_peak" or row["bytes"] != 100 * MiB]
        sizes = idle_sizes(printed[key])
        assert (total(rows, "bytes"), total(rows, "segments")) == (sum(sizes), len(sizes))
        assert len(rows) == len(names)
        assert all(passes(row["frames"], name) for row, name in zip(rows, names))
    assert "Idle segments at the cache's peak" in job.full_text
    assert "Idle segments" not in job.stderr
    assert kinds(job) == []


@pytest.mark.parametrize(
    ("case", "allocator", "reason", "remedy"),
    [
        ("stream", None, "stream", "one stream"),
        ("graph", None, "graph", "share one pool"),
        ("graph", EXPANDABLE, "graph", "share one pool"),
        ("two_graphs", None, "graph", "share one pool"),
        ("capture", None, "capture", "before the capture"),
        ("pool", None, "pool", "use_on_oom"),
        ("pending", None, "pending", "wait_stream"),
    ],
)
def test_stranded(run, case, allocator, reason, remedy):
    job, printed = use_cache(run, case, allocator=allocator)
    size, state, segment = max(free_pieces(printed["segments"]), key=lambda piece: piece[0])
    assert segment["is_private"] == (reason in ("graph", "pool", "pending"))
    assert (state != "inactive") == (reason == "pending")
    assert kinds(job) == ["oom", "stranded"]
    oom, stranded = job.report["findings"]
    assert (oom["bytes"], oom["largest_free"]) == (7 * GiB, size)
    assert (stranded["bytes"], stranded["reason"]) == (size, reason)
    assert remedy in stranded["message"]
    assert passes(stranded["frames"], "request")
    assert passes(stranded["allocated_frames"], "recorded" if case == "pending" else "segment")
    assert " ".join(job.stderr.split()).count(remedy) == 1
    assert job.stderr.count("ran out of device memory") == 1
    assert "empty_cache() gives" not in job.stderr  # it has been tried, or cannot be
    if allocator:
        idle = total(oom["live"]["idle_segments"]["current"], "bytes")
        assert idle == size // PAGE * PAGE


def test_a_pending_free_that_pytorch_waits_for(run):
    job, _ = use_cache(run, "pending_outside_a_capture")
    assert kinds(job) == []


def test_fragmentation_of_expandable_segments(run):
    job, printed = use_cache(run, "pinned_pages", allocator=EXPANDABLE)
    sizes = [size for size, _, _ in free_pieces(printed["segments"])]
    assert kinds(job) == ["oom", "fragmentation"]
    oom, fragmentation = job.report["findings"]
    assert (fragmentation["bytes"], oom["largest_free"]) == (sum(sizes), max(sizes))
    assert "expandable already" in fragmentation["message"]


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_tensors_in_cycles(run, allocator):
    job, printed = use_cache(run, "cycles", allocator=allocator)
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("gc", max(printed["collected"]))
    assert passes(finding["frames"], "cycle")
    assert "10 tensors in 3 collections" in finding["message"]


def test_frees_beside_another_threads_collection(run):
    job, _ = use_cache(run, "frees_beside_a_collection")
    assert kinds(job) == []


def test_a_summarised_trace_keeps_all_of_it(run):
    job, _ = use_cache(run, "long_run", env={"MEMTRACK_TRACE_MAX": "256KiB"})
    (trace,) = job.output.glob("*.mtrace")
    assert trace.stat().st_size <= 256 * KiB < job.report["events"]["recorded"] * 2
    assert kinds(job) == ["oom", "stranded", "gc"]
