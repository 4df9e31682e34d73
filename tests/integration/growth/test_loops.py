"""Growth in C programs, which have no steps to go by."""

import pytest
from support.harness import BUILD, GiB, MiB
from support.traces import check_traces_match_reports

pytestmark = pytest.mark.simulator

LOOPS = BUILD / "integration" / "growth" / "loops"


def by_kind(job):
    return {finding["kind"]: finding for finding in job.report["findings"]}


@pytest.mark.parametrize("case", ["rests", "launches", "uses_scratch"])
def test_a_loop_that_is_still_rising_when_it_ends(run, case):
    job = run(LOOPS, case)
    found = by_kind(job)
    assert {kind: found[kind]["bytes"] for kind in found} == {
        "growth": 1200 * MiB,
        "leak": 1200 * MiB,
    }
    assert "keep_blocks" in found["growth"]["message"]
    check_traces_match_reports(job)


@pytest.mark.parametrize("case", ["at_once", "and_launches", "and_allocates", "and_waits"])
def test_a_rise_that_stops_is_loading(run, case):
    assert "growth" not in by_kind(run(LOOPS, f"loads_{case}"))


@pytest.mark.parametrize(
    ("case", "kept"), [("fills_the_card", 14 * GiB), ("leaks_and_asks_for_too_much", 14000 * MiB)]
)
def test_a_loop_that_fills_the_card(run, case, kept):
    found = by_kind(run(LOOPS, case, status=1))
    assert (found["oom"]["cause"], found["growth"]["bytes"]) == ("growth", kept)
    assert "full in" not in found["growth"]["message"]


def test_weights_that_leave_too_little_room(run):
    found = by_kind(run(LOOPS, "loads_and_asks_for_too_much", status=1))
    assert list(found) == ["oom"] and found["oom"]["cause"] == "size"
