"""The overhead's causes come back from a trace, and from its summary."""

import pytest
from support.harness import BUILD, device
from support.traces import check_traces_match_reports, is_summary, trace_of

pytestmark = pytest.mark.simulator


@pytest.mark.parametrize(("words", "summarised"), [("graph_each_step", False), ("at_length", True)])
def test_the_causes_and_their_growth_are_replayed(run, words, summarised):
    job = run(BUILD / "integration" / "nvml" / "causes", words, env={"MEMTRACK_TRACE_MAX": "64KiB"})
    causes = [cause["cause"] for cause in device(job.report)["overhead_causes"]]
    assert causes == ["context", "graph"]
    assert "growth" in [finding["kind"] for finding in job.report["findings"]]
    assert is_summary(trace_of(job)) == summarised
    check_traces_match_reports(job)
