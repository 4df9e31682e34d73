"""The host memory that the library adds stays under the bounds in docs/reference/safety.md."""

import json
import os
from pathlib import Path

import pytest
from support.harness import BUILD, LIBRARY, KiB, MiB, device, named
from support.pytorch import run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SOAK = bool(os.environ.get("TEST_SOAK"))
PROGRAMS = BUILD / "safety" / "stress"
MILLION, BYTES, KEEP_ONE_IN = 1_000_000, 512, 100


def overdo(run, case, count, bound, overlap=0):
    """Returns the report of a case that added at most `bound` MiB and got the totals right.

    `overlap` is the bytes in calls that run at once, whose order decides the peak.
    """
    bare = run(PROGRAMS / "bounds", case, count, preload=(), timeout=900)
    job = run(PROGRAMS / "bounds", case, count, timeout=900)
    added = (int(job.stdout) - int(bare.stdout)) * KiB
    print(f"{count} {case}: {added / MiB:.1f} MiB added")
    assert added <= bound * MiB

    (report,) = job.reports
    assert (report["exact"], report["events"]["lost"]) == (True, 0), report["notes"]
    row, books = device(report), job.books(report["process"]["pid"])["devices"][0]
    assert row["calls"] == books["calls"]
    assert row["reserved"]["current"] == books["reserved"]["current"]
    assert abs(row["reserved"]["peak"] - books["reserved"]["peak"]) <= overlap
    for key, level in (("current", "current"), ("at_peak", "peak")):
        for shares in ("kinds", "owners", "sites"):
            assert sum(share[key] for share in row[shares]) == row["reserved"][level], shares
        assert sum(share[key] for share in row["scopes"]) == row["allocated"][level]
    return report


def has_note(report, words):
    return any(words in note for note in report["notes"])


def test_events(run):
    count = 100 * MILLION if SOAK else 5 * MILLION
    report = overdo(run, "events", count, 8)
    assert report["events"]["recorded"] >= count
    reserved = device(report, 0, "own")["reserved"]
    assert (reserved["current"], reserved["peak"]) == (0, count // 100)


def test_live_blocks(run):
    report = overdo(run, "blocks", MILLION, 128)
    assert device(report)["sites"][0]["count"] == MILLION


def test_live_tensors(run):
    allocated = device(overdo(run, "tensors", MILLION, 192))["allocated"]
    assert allocated["peak"] == MILLION * BYTES
    assert allocated["current"] == MILLION // KEEP_ONE_IN * BYTES


@pytest.mark.parametrize(("case", "enough"), [("stacks", 200_000), ("deep_stacks", 70_000)])
def test_distinct_stacks_lose_their_frames_but_not_their_owner(run, case, enough):
    count = MILLION if SOAK else enough
    report = overdo(run, case, count, 160)
    row = device(report)
    assert has_note(report, "too many stacks")
    assert named(row["owners"]) == {"bounds": count // KEEP_ONE_IN * BYTES}
    assert any(site["frames"] for site in row["sites"])


def test_unloads_do_not_make_new_sites(run):
    count = MILLION if SOAK else 150_000
    report = overdo(run, "unloads", count, 8)
    assert [site["count"] for site in device(report)["sites"] if site["current"]] == [count // 100]


def test_short_lived_threads(run):
    count = 100_000 if SOAK else 20_000
    row = device(overdo(run, "threads", count, 8, overlap=8 * BYTES))
    assert named(row["scopes"]) == {"never popped": count // KEEP_ONE_IN * BYTES}


@pytest.mark.parametrize(("case", "bound"), [("pushes", 8), ("pops", 32)])
def test_unbalanced_scopes(run, case, bound):
    count = MILLION if SOAK else 300_000
    assert has_note(overdo(run, case, count, bound), "scopes that were too deep or too many")


def test_training_adds_little_and_stays_flat(run):
    steps = 10_000 if SOAK else 1_500
    script, counter = Path(__file__).with_name("train_long.py"), PROGRAMS / "libmappings.so"
    bare = run_pytorch(run, script, 100, preload=(counter,), timeout=900)
    job = run_pytorch(run, script, steps, preload=(LIBRARY, counter), timeout=900)
    (without,), printed = json.loads(bare.stdout)["figures"], json.loads(job.stdout)
    early, late = printed["figures"]
    print(f"without the library {without}, at step 100 {early}, at step {steps} {late}")

    assert job.report["process"]["steps"] == steps
    assert device(job.report)["allocated"]["peak"] == printed["peak"]
    assert 0 < late["mapped"] <= early["mapped"] + 256 * KiB
    assert late["resident"] <= early["resident"] + 4 * MiB
    assert late["resident"] <= without["resident"] + 64 * MiB
