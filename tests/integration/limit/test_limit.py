"""MEMTRACK_LIMIT. The program checks each call's result; these check the books and the report."""

import pytest
from support.harness import BUILD, LIBRARY, GiB, MiB, device

pytestmark = pytest.mark.simulator

PROGRAM = BUILD / "integration" / "limit" / "capped"
CAP, CAPACITY, POOL_CHUNK = 128 * MiB, 16 * GiB, 32 * MiB


def run_capped(run, case, limit=CAP, **options):
    return run(PROGRAM, case, env={"MEMTRACK_LIMIT": limit, "SIM_CAPACITY": CAPACITY}, **options)


def totals(job):
    return tuple(map(int, job.stdout.split()))


def limit_notes(job):
    return [note for note in job.report["notes"] if "MEMTRACK_LIMIT" in note]


@pytest.mark.parametrize(
    ("case", "peak", "refused"),
    [
        ("runtime", CAP, 1),
        ("kinds", CAP, 7),
        ("pools", CAP - 8 * MiB + POOL_CHUNK, 4),
        ("graphs", CAP, 2),
        ("race", CAP, 200 * 4),
    ],
)
def test_requests_past_the_cap_never_reach_the_driver(run, case, peak, refused):
    job = run_capped(run, case)
    row, books = device(job.report), job.books()["devices"][0]
    assert (books["reserved"]["peak"], books["calls"]["failed"]) == (peak, 0)
    assert (row["reserved"]["peak"], row["calls"]["failed"]) == (peak, refused)
    assert job.report["exact"]


def test_a_request_waits_for_one_in_flight_and_gets_what_that_failed_to_take(run):
    job = run_capped(run, "in_flight", preload=(LIBRARY, PROGRAM.with_name("libslow.so")))
    assert job.books()["devices"][0]["reserved"]["current"] == CAP


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("2GiB", (2 * GiB, 2 * GiB)),
        (" '1.5 g' ", (1536 * MiB, 1536 * MiB)),
        ("50%", (8 * GiB, 8 * GiB)),
        ("0:2GiB,1:8GB", (2 * GiB, 8 * 10**9)),
        ("1 : 12.5 % , 0=1g,", (GiB, 2 * GiB)),
        ("1:1g", (CAPACITY, GiB)),
        ("1:1g, 4g", (4 * GiB, GiB)),
        ("1T", (CAPACITY, CAPACITY)),
    ],
)
def test_the_total_reads_as_the_cap(run, limit, expected):
    job = run_capped(run, "totals", limit)
    assert totals(job) == expected
    assert "ignoring" not in job.stderr


@pytest.mark.parametrize(
    "limit", ["24", "0.5", "on", "0%", "101%", "1,5g", "0:", "64:1g", "-1:1g", "0:1g,0:2g", ","]
)
def test_a_bad_value_is_named_and_caps_nothing(run, limit):
    job = run_capped(run, "totals", limit)
    assert totals(job) == (CAPACITY, CAPACITY)
    assert job.stderr.count(f"memtrack: ignoring MEMTRACK_LIMIT={limit}:") == 1


@pytest.mark.parametrize("limit", [None, "off", "0"])
def test_with_no_limit_nothing_is_capped_or_said(run, limit):
    job = run_capped(run, "totals", limit)
    assert totals(job) == (CAPACITY, CAPACITY)
    assert "MEMTRACK_LIMIT" not in job.stderr


def test_the_report_says_what_the_cap_leaves_out(run):
    (note,) = limit_notes(run_capped(run, "totals", "1:128MiB"))
    assert "cuda:1 at 128.0 MiB" in note
    assert "leaves out the context's overhead" in note
