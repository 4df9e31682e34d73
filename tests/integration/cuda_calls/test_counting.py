"""Calls that fail, race or come at an awkward time, and which device a row belongs to."""

import errno
import re

import pytest
from support.cases import (
    PROGRAMS,
    RUNTIMES,
    Holds,
    cases,
    check_books,
    check_consistent,
    check_report,
    check_silent,
    exported_functions,
    level,
    run_case,
    run_unharmed,
)
from support.harness import ON_GPU, SIM, VARIANT, MiB, device

SHUT_DOWN = 4  # the code with which both the driver and the runtime refuse a late call


def test_a_request_in_a_context_that_is_not_started_is_no_failure(run):
    check_report(run_case(run, "contexts ask_before_it_is_started"), Holds((2, 2), calls=(1, 0, 0)))


@pytest.mark.fills_the_card  # a pool takes what it can before it gives up
def test_failed_allocations_are_counted_and_move_nothing(run):
    check_report(run_case(run, "blocks out_of_memory"), Holds((2, 2), calls=(1, 0, 4)))


@pytest.mark.parametrize(
    ("words", "failed"),
    [
        ("blocks odd_calls before_faults", 1),
        pytest.param("blocks odd_calls", 2, marks=pytest.mark.simulator),
    ],
)
def test_odd_calls_reach_the_driver_once_and_only_successes_count(run, words, failed):
    kinds = {"device": (8, 8), "pool": (0, 32)}
    check_report(run_case(run, words), Holds((8, 40), (8, 10), (3, 2, failed), kinds))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_odd_calls_to_the_runtime(run, runtime):
    job = run_case(run, f"runtime-{runtime} odd_calls before_null_output")
    check_report(job, Holds((2, 3), calls=(2, 1, 1)))


def test_null_output_pointer_to_the_runtime(run):
    job = run_case(run, "runtime-12 odd_calls")
    assert job.stdout.endswith("no output: 1\n")
    assert level(device(job.report)["reserved"]) == (2 * MiB, 3 * MiB)


def test_errno_is_as_the_driver_left_it(run):
    job = run_case(run, "blocks keeps_errno")
    assert device(job.report)["calls"]["alloc"] == 2
    if not ON_GPU:
        assert [int(line.split()[-1]) for line in job.stdout.splitlines()] == [errno.EDOM] * 7


def test_a_capture_is_undisturbed_and_holds_nothing(run):
    check_report(run_case(run, "graphs long_capture"), Holds((1, 1)))


@pytest.mark.simulator
def test_a_capture_holds_nothing_when_every_query_fails(run):
    queries = [
        name
        for name in exported_functions(SIM / "libcuda.so.1")
        if re.search("Get|Query|IsCapturing|TotalMem", name) and not name.startswith("cuGet")
    ]
    assert "cuStreamIsCapturing" in queries
    job = run_case(run, "graphs long_capture", env={"TEST_FAILING": " ".join(queries)})
    Holds((1, 1)).check(device(job.report))


@pytest.mark.simulator
@cases(
    {
        "concurrency stalled_free reused": Holds((3, 8), calls=(2, 1, 0)),
        "concurrency stalled_free": Holds((0, 8), calls=(2, 2, 0)),
    }
)
def test_an_address_is_handed_out_again_before_its_free_returns(run, words, expected):
    job = run_case(run, words)
    assert job.stdout.startswith("taken\n")
    check_report(job, expected)


@pytest.mark.parametrize(
    "words",
    [
        "runtime-12 late_runtime_free",
        "runtime-12 late_free_at_driver",
        f"runtime-{RUNTIMES[-1]} late_free_at_driver",
    ],
)
def test_teardown_hides_no_leak_and_invents_none(run, words):
    job = run_case(run, words)
    assert int(job.stdout) == SHUT_DOWN
    Holds((8, 10)).check(device(job.report))
    check_consistent(job.report)


def test_eight_threads_lose_nothing_through_the_smallest_ring(run):
    pairs = 4_000 if ON_GPU or VARIANT else 5_000_000  # each call takes far longer there
    job = run(PROGRAMS / "concurrency", "flood", pairs, env={"MEMTRACK_RING": "64KiB"})
    row = device(job.report)
    assert row["calls"] == {"alloc": pairs + 8, "free": pairs, "failed": 0}
    assert job.report["events"]["recorded"] >= 2 * pairs
    # No thread ever holds more than the 1 MiB that it ends with, so every order has this peak.
    assert level(row["reserved"]) == (8 * MiB, 8 * MiB)
    assert ON_GPU or "errno changes: 0\n" in job.stderr
    check_consistent(job.report)
    check_books(job, job.report)


def check_each_device(job):
    """The program printed each device's UUID, capacity and name, as the driver gave them."""
    lines = job.stdout.splitlines()
    check_report(job, *(Holds((size, size)) for size in range(1, len(lines) + 1)))
    for ordinal, line in enumerate(lines):
        row = device(job.report, ordinal)
        digits = re.fullmatch("(?:GPU|MIG)-(.{8})-(.{4})-(.{4})-(.{4})-(.{12})", row["uuid"])
        assert f"{''.join(digits.groups())} {row['capacity']} {row['name']}" == line


def test_rows_carry_what_the_driver_says_of_each_device(run):
    check_each_device(run_case(run, "blocks each_device"))


@pytest.mark.simulator
@pytest.mark.parametrize("set_by", ["the launcher", "the program"])
@pytest.mark.parametrize(
    ("visible", "uuid_bytes"),
    [
        ("3,1", ["a3", "a1"]),
        ("GPU-a2a2a2a2-a2a2-a2a2-a2a2-a2a2a2a2a2a2", ["a2"]),
        ("MIG-b1b1b1b1-b1b1-b1b1-b1b1-b1b1b1b1b1b1", ["b1"]),
    ],
)
def test_visible_devices(run, visible, uuid_bytes, set_by):
    inherited, own = (visible, "") if set_by == "the launcher" else ("0", visible)
    environment = {"CUDA_VISIBLE_DEVICES": inherited}
    job = run_unharmed(run, PROGRAMS / "blocks", "each_device", own, env=environment)
    assert [line.split()[0] for line in job.stdout.splitlines()] == [b * 16 for b in uuid_bytes]
    check_each_device(job)


def test_no_visible_device(run):
    job = run_case(run, "blocks each_device", env={"CUDA_VISIBLE_DEVICES": ""})
    assert job.stdout == ""
    check_silent(job)
