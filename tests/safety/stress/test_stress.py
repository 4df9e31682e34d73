"""Threads, forks, signals, plug-ins and vendor errors at once, through the smallest ring."""

import json
import os
import shutil

import pytest
from support.harness import BUILD, device

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SEEDS, EVENTS = (200, 5_000_000) if os.environ.get("TEST_SOAK") else (6, 1_000_000)
PLUGINS = [
    BUILD / "integration" / "cuda_calls" / f"plugin-{runtime}.so"
    for runtime in ("12", "13", "static")
]
DEVICE_OF_TENSORS, DEVICE_IN_TURN = 2, 3
CHILD_BYTES = sum(range(1501))


def level(figures):
    return [figures["current"], figures["peak"]]


def check_against_books(report, books, tensor_bytes):
    assert report["pinned"]["current"] == books["pinned"]["current"]
    for expected in books["devices"]:
        index = expected["index"]
        row = device(report, index)
        assert row["calls"] == expected["calls"], index
        assert row["reserved"]["current"] == expected["reserved"]["current"], index
        allocated = tensor_bytes if index == DEVICE_OF_TENSORS else expected["allocated"]["current"]
        assert row["allocated"]["current"] == allocated, index
    for word in ("reserved", "allocated"):
        expected = books["devices"][DEVICE_IN_TURN][word]
        assert level(device(report, DEVICE_IN_TURN)[word]) == level(expected), word


def check_shares(row):
    for shares in ("kinds", "owners", "sites"):
        sums = [sum(share[key] for share in row[shares]) for key in ("current", "at_peak")]
        assert sums == level(row["reserved"]), shares


def totals(report):
    return [(row["reserved"], row["allocated"], row["calls"]) for row in report["devices"]]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_byte_is_wrong(run, seed):
    settings = {
        "MEMTRACK_RING": "64KiB",
        "MEMTRACK_SIGNAL": "USR2",
        "MEMTRACK_REPORT": "off",
        "MEMTRACK_STACKS": "off" if seed % 3 == 2 else "all",
        "MEMTRACK_TRACE_MAX": "4MiB" if seed % 4 else None,
    }
    job = run(BUILD / "safety/stress/stress", seed, EVENTS, *PLUGINS, env=settings, timeout=300)
    arithmetic, report = json.loads(job.stdout), job.report

    assert (report["exact"], report["events"]["lost"]) == (True, 0), report["notes"]
    assert report["events"]["recorded"] >= EVENTS
    assert arithmetic["plugin_loads"] and arithmetic["signals"] and arithmetic["forks"]
    assert sum(row["calls"]["failed"] for row in report["devices"])
    check_against_books(report, job.books(), arithmetic["tensors"])
    for index, expected in enumerate(arithmetic["own"]):
        assert level(device(report, index, "own")["reserved"]) == expected
    for row in report["devices"]:
        check_shares(row)
    for child in job.reports:
        if child["process"]["pid"] != job.pid:
            assert [level(row["reserved"]) for row in child["devices"]] == [[CHILD_BYTES] * 2]

    (trace,) = job.output.glob(f"*.{job.pid}.mtrace")
    replay = run(BUILD / "memtrack", "report", "--json", trace, preload=())
    assert totals(json.loads(replay.stdout)) == totals(report)

    counts = {key: arithmetic[key] for key in ("forks", "plugin_loads", "signals")}
    print(f"seed {seed}: {report['events']['recorded']} events, {counts}")
    shutil.rmtree(job.folder)
