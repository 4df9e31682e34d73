"""`idle_cache`. Each piece of advice is followed, and held to PyTorch's own counters."""

import json

import pytest
from support.harness import BUILD, GiB, Runner, device
from support.pytorch import ASYNC, EXPANDABLE, SCRIPTS, counters, python_lines, run_pytorch
from support.traces import is_summary

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "waste_cache.py"
REASONS = {
    "expandable_segments": "sizes",
    "empty_cache": "stream",
    "one_stream": "stream",
    "one_stream_expandable": "stream",
    "share_graph_pool": "graph_pool",
    "capture_largest_first": "graph_pool",
}

# The allocator, the call, the line at fault and the advice.
WASTEFUL = [
    (None, "curriculum(1024, 4, 4, 16384)", "step", "expandable_segments"),
    (None, "curriculum(4096, 4, 4, 6000)", "step", "expandable_segments"),
    (None, "curriculum(256, 1, 64, 20000, 60)", "step", "expandable_segments"),
    (None, "staging(40, 48, 32768)", "staging", "empty_cache"),
    (None, "staging(3, 1200, 40000)", "staging", "empty_cache"),
    (EXPANDABLE, "staging(40, 48, 32768)", "staging", "empty_cache"),
    (None, "stream_for_each(4, 8192)", "request", "one_stream"),
    (None, "stream_for_each(9, 3000)", "request", "one_stream"),
    (EXPANDABLE, "side_work(30, 64, 32768)", "scratch", "one_stream"),
    (None, "side_work(30, 64, 32768)", "scratch", "one_stream_expandable"),
    (None, "side_work(12, 300, 40000)", "scratch", "one_stream_expandable"),
    (None, "graphs(1024, 4, 12, 16384)", "capture", "share_graph_pool"),
    (None, "graphs(4096, 1, 6, 12288)", "capture", "share_graph_pool"),
    (EXPANDABLE, "graphs(1024, 4, 12, 16384)", "capture", "share_graph_pool"),
    (None, "graphs(1024, 4, 12, 16384, True)", "capture", "capture_largest_first"),
    (None, "graphs(4096, 1, 6, 12288, True)", "capture", "capture_largest_first"),
]
HEALTHY = [
    (None, "shuffled_lengths(1024, 6, 8192)"),
    (None, "generation(64)"),
    (None, "prefetching(512, 32768)"),
    (None, "graphs(1024, 4, 1, 65536)"),
    (None, "graphs(1024, 4, 3, 40000)"),
    (None, "curriculum(256, 2, 2, 8000)"),  # several times what it uses, on a card with room
    (EXPANDABLE, "graphs(1024, 4, 12, 16384, True)"),
    (ASYNC, "curriculum(1024, 4, 4, 16384)"),
    (ASYNC, "staging(40, 48, 32768)"),
    (ASYNC, "graphs(1024, 4, 12, 16384)"),
]
HUGE_BLOCKS = (None, "side_work(4, 900, 40000)")
OTHERS = [HUGE_BLOCKS, (None, "private_pool(10)"), (None, "too_much(caught=True)")]
MOST_DEVICES = 16


def following(action, allocator, call):
    if action == "expandable_segments":
        return EXPANDABLE, call
    return EXPANDABLE if "expandable" in action else allocator, f"{call[:-1]}, cure=True)"


def idle_caches(report, index):
    return [f for f in report["findings"] if (f["kind"], f["device"]) == ("idle_cache", index)]


def replayed(run, job):
    replay = run(BUILD / "memtrack", "report", "--json", job.output, preload=())
    return json.loads(replay.stdout)["processes"][0]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """By allocator and call: the report, the device's index and PyTorch's peaks."""
    run, found = Runner(tmp_path_factory.mktemp("idle_cache")), {}
    wanted = [row[:2] for row in WASTEFUL] + HEALTHY + OTHERS
    wanted += [following(action, allocator, call) for allocator, call, _, action in WASTEFUL]
    for allocator in (None, EXPANDABLE, ASYNC):
        calls = list(dict.fromkeys(call for its, call in wanted if its == allocator))
        for first in range(0, len(calls), MOST_DEVICES):
            some, env = calls[first : first + MOST_DEVICES], {"SIM_DEVICES": MOST_DEVICES}
            job = run_pytorch(run, SCRIPT, *some, allocator=allocator, env=env)
            report = job.report
            assert replayed(run, job)["advice"] == report["advice"]
            for index, peaks in enumerate(counters(job)):
                found[allocator, peaks["call"]] = report, index, peaks
    return found


@pytest.mark.parametrize(("allocator", "call", "line", "action"), WASTEFUL)
def test_the_advice_saves_what_it_says(outcomes, allocator, call, line, action):
    report, index, before = outcomes[allocator, call]
    (finding,) = idle_caches(report, index)
    (advice,) = [a for a in report["advice"] if (a["kind"], a["device"]) == ("idle_cache", index)]
    assert finding["bytes"] == before["reserved"] - before["allocated"]
    assert (finding["reason"], advice["action"]) == (REASONS[action], action)
    lines = SCRIPT.read_text().splitlines()
    ours = [lines[n - 1] for file, n in python_lines(finding["frames"]) if file == str(SCRIPT)]
    assert any(text.endswith(f"# line: {line}") for text in ours)

    report, index, after = outcomes[following(action, allocator, call)]
    assert before["reserved"] - after["reserved"] == pytest.approx(advice["saves"], rel=0.1)
    assert idle_caches(report, index) == []


@pytest.mark.parametrize(("allocator", "call"), HEALTHY)
def test_an_ordinary_cache_is_no_finding(outcomes, allocator, call):
    assert idle_caches(*outcomes[allocator, call][:2]) == []


def test_a_saving_that_one_block_could_upset_is_only_a_bound(outcomes):
    report, index, _ = outcomes[HUGE_BLOCKS]
    (advice,) = [a for a in report["advice"] if a["device"] == index]
    assert (advice["action"], advice["saves"]) == ("one_stream_expandable", None)
    assert "saves up to" in advice["message"]


def test_a_private_pool_is_not_blamed_on_sizes(outcomes):
    (finding,) = idle_caches(*outcomes[None, "private_pool(10)"][:2])
    assert (finding["bytes"], finding["reason"]) == (5 * GiB, None)
    assert "expandable" not in finding["message"]


def test_a_failure_that_the_job_got_past_does_not_hide_it(outcomes):
    (finding,) = idle_caches(*outcomes[None, "too_much(caught=True)"][:2])
    assert finding["reason"] == "sizes"


def test_it_gives_way_to_a_leak_and_to_a_verdict(run):
    job = run_pytorch(run, SCRIPT, "concatenation(60)", "too_much(caught=False)", status=1)
    for index in (0, 1):
        row = device(job.report, index)
        assert row["reserved"]["peak"] > 4 * row["allocated"]["peak"]
    found = [(finding["kind"], finding["device"]) for finding in job.report["findings"]]
    assert found == [("oom", 1), ("growth", 0)]


def test_the_text_and_a_summary(run):
    env = {"MEMTRACK_TRACE_MAX": "128KiB", "SIM_NEIGHBOUR": 4 * GiB}
    job = run_pytorch(run, SCRIPT, "graphs(1024, 4, 12, 16384)", "many_events()", env=env)
    assert is_summary(next(job.output.glob("*.mtrace")))
    summary = replayed(run, job)
    (finding,), (stored,) = idle_caches(job.report, 0), idle_caches(summary, 0)
    assert [stored[key] for key in ("bytes", "reason", "message")] == [
        finding[key] for key in ("bytes", "reason", "message")
    ]
    assert device(summary)["other_processes"] == 4 * GiB
    assert finding["message"] in " ".join(job.stderr.split())
    assert "12 graphs" in finding["message"]
    assert "empty_cache" not in job.stderr


def test_a_neighbour_that_the_verdict_blames_is_not_told_twice(run):
    env = {"SIM_OCCUPIED": 14 * GiB}
    job = run_pytorch(run, SCRIPT, "curriculum(1024, 4, 4, 16384, 1)", env=env, status=1)
    (oom,) = job.report["findings"]
    assert (oom["cause"], device(job.report)["other_processes"]) == ("neighbour", 14 * GiB)
    assert "Other processes held up to" not in job.stderr
