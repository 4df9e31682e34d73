"""A pool's blocks are churn only if the pool keeps going back to the device for them."""

import json

import pytest
from support.harness import BUILD, MiB, device

pytestmark = pytest.mark.simulator

LOOPS = BUILD / "integration" / "driver_memory" / "regrowth"
SERVED = [
    "never_waits",
    "waits_but_keeps",
    "waits_now_and_then",
    "fills_twice",
    "grows_two_pools",
    "launches",
]
REGROWN = [
    "waits",
    "waits_beside_a_served_block",
    "trims",
    "makes_a_pool_each_time",
    "launches_and_trims",
]


@pytest.mark.parametrize("case", SERVED)
def test_what_the_pool_serves_raises_nothing(run, case):
    report = run(LOOPS, case, 200).report
    assert sum(site["count"] for site in device(report)["sites"]) >= 200
    assert report["findings"] == []


@pytest.mark.parametrize("case", REGROWN)
def test_a_pool_that_grows_a_hundred_times_over_is_churn(run, case):
    assert run(LOOPS, case, 99).report["findings"] == []
    (finding,) = run(LOOPS, case, 100).report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("churn", 400 * MiB)
    assert case in [frame["function"] for frame in finding["frames"]]
    assert "grew again 99 times" in finding["message"]
    assert case != "launches_and_trims" or "spent" not in finding["message"]


@pytest.mark.parametrize("bound", [None, "64K"], ids=["events", "summary"])
def test_a_trace_gives_the_finding(run, bound):
    job = run(LOOPS, "waits", 30000, env={"MEMTRACK_TRACE_MAX": bound})
    replay = run(BUILD / "memtrack", "report", "--json", job.output, preload=())
    (finding,) = json.loads(replay.stdout)["processes"][0]["findings"]
    assert "grew again 29,999 times" in finding["message"]
