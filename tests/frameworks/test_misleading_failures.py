"""Failures that point away from their cause. Where a case has a plus, it follows the advice."""

import json

import pytest
from support.harness import GiB, MiB
from support.pytorch import run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]


class Cases:
    def __init__(self, run, words):
        job = run_pytorch(run, "mislead.py", *words.split(), timeout=300)
        reports = job.reports_by_pid
        self.rows = {row["case"]: row for row in map(json.loads, job.stdout.splitlines())}
        self.reports = {case: reports[row["pid"]] for case, row in self.rows.items()}

    def check(self, case, cause, action):
        """Returns the verdict and the first piece of advice."""
        verdict, advice = self.reports[case]["findings"][0], self.reports[case]["advice"][0]
        assert self.rows[case]["failed"]
        assert (case, verdict["cause"], advice["action"]) == (case, cause, action)
        assert "iB" in advice["message"] or verdict["shortfall"] is None
        return verdict, advice

    def fitted(self, case):
        return not self.rows[case]["failed"]

    def kinds(self, case):
        return [finding["kind"] for finding in self.reports[case]["findings"]]


def test_the_cache_is_blamed_where_curing_it_saves_the_job(run):
    cases = Cases(
        run,
        "graphs:3 graphs+:3 longer_prompts:2 longer_prompts+:2 burst_beside_holes:4 "
        "burst_beside_holes+:4 rising_steps:3 rising_steps+:3",
    )
    assert cases.check("graphs:3", "cache", "share_graph_pool")[1]["saves"] > GiB
    assert cases.fitted("graphs+:3")
    for name, card in [("longer_prompts", 2), ("burst_beside_holes", 4)]:
        cases.check(f"{name}:{card}", "cache", "expandable_segments")
        assert "fragmentation" in cases.kinds(f"{name}:{card}") and cases.fitted(f"{name}+:{card}")
    cases.check("rising_steps:3", "size", "smaller_batch")
    assert "fragmentation" not in cases.kinds("rising_steps:3")
    assert not cases.fitted("rising_steps+:3")


def test_the_whole_pass_is_weighed_with_its_input(run):
    cases = Cases(
        run,
        "huge_input:4 huge_prompt:4 long_third_step:4 long_third_step:64 crowded_out:4 "
        "crowded_and_large:4 limited:4 limited_and_large:4 alone:4 alone_and_large:4 "
        "one_request_over_a_fraction:4 many_calls_for_one_loss:4 many_calls_for_one_loss:64 "
        "large_kv_cache:4 large_kv_cache+:4",
    )
    for case in ("huge_input:4", "huge_prompt:4", "crowded_and_large:4", "limited_and_large:4"):
        assert "before this step" not in cases.check(case, "size", "smaller_batch")[0]["message"]
    assert cases.fitted("alone:4") and not cases.fitted("alone_and_large:4")
    cases.check("crowded_out:4", "neighbour", "free_the_device")
    cases.check("limited:4", "limit", "raise_limit")

    verdict, _ = cases.check("long_third_step:4", "size", "smaller_batch")
    assert verdict["projected"] == pytest.approx(cases.rows["long_third_step:64"]["peak"], rel=0.1)

    verdict, advice = cases.check("one_request_over_a_fraction:4", "limit", "raise_limit")
    assert f"room for {(4 * GiB - 400 * MiB) / GiB:.1f} GiB" in verdict["explanation"]
    assert "at least 2.0 GiB" in advice["message"]

    verdict, advice = cases.check("many_calls_for_one_loss:4", "unused_graph", "no_grad")
    assert "never came" not in verdict["explanation"] and "fewer calls" in advice["message"]
    assert cases.fitted("many_calls_for_one_loss:64")

    _, advice = cases.check("large_kv_cache:4", "size", "smaller_kv_cache")
    assert advice["saves"] <= 8 * 60 * MiB and cases.fitted("large_kv_cache+:4")
