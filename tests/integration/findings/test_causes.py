"""Which failure ended a C job, why, and what would have been enough. The card has 16 GiB."""

import json

import pytest
from support.harness import BUILD, GiB, MiB, device
from support.traces import check_traces_match_reports, is_summary, read, trace_of

pytestmark = pytest.mark.simulator

JOB = BUILD / "integration" / "findings" / "causes"
ALERT = "ran out of device memory"
ROOM = 16 * GiB - 400 * MiB  # less the context


def does(run, words, **env):
    status = {"exit:1": 1, "kill:0": -9}.get(words.split()[-1], 0)
    bare = {"SIM_MODULE_COST": 0, "SIM_KERNEL_COST": 0, "SIM_CONTEXT_COST": 400 * MiB}
    return run(JOB, "does", words, env={**bare, **env}, status=status)


def outcomes(report):
    ooms = [finding for finding in report["findings"] if finding["kind"] == "oom"]
    return [(oom["bytes"] // MiB, oom["survived"], oom["count"]) for oom in ooms]


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("status", [0, 1])
def test_weights_and_a_request_that_does_not_fit(run, status):
    job = does(run, f"weights:12288 ask:6000 exit:{status}")
    (oom,), (advice,) = job.report["findings"], job.report["advice"]
    short = 12 * GiB + 6000 * MiB - ROOM
    assert (oom["kind"], oom["survived"], oom["cause"]) == ("oom", False, "size")
    assert (oom["room"], oom["shortfall"]) == (ROOM, short)
    assert "12.0 GiB from" in oom["explanation"] and "load_weights" in oom["explanation"]
    assert (advice["action"], advice["saves"], advice["kind"]) == ("ask_for_less", short, "oom")
    assert "Cause The job needs" in flat(job.stderr) and advice["message"] in flat(job.stderr)
    check_traces_match_reports(job)
    for less, answer in [(short // MiB, "granted"), (short // MiB - 2, "refused")]:
        assert does(run, f"weights:12288 ask:{6000 - less}").stdout.split() == [answer]


@pytest.mark.parametrize(
    ("then", "survived"),
    [
        ("small:5 exit:0", False),
        ("small:5 exit:1", False),
        ("small:100 exit:1", False),
        ("small:1 weights:2048 exit:1", False),
        ("small:1 weights:2048 exit:0", True),
        ("small:1 launch:5 exit:0", True),
        ("small:1 launch:5 exit:1", False),
        ("launch:5 exit:0", False),
        ("work:40 exit:0", True),
        ("work:40 exit:1", True),
        ("small:2000 exit:1", True),
    ],
)
def test_what_counts_as_getting_past_a_failure(run, then, survived):
    job = does(run, f"ask:20000 {then}")
    assert outcomes(job.report) == [(20000, survived, 1)]
    assert ("Got past 1 failure" in job.stderr, "Cause" in job.stderr) == (survived, not survived)
    assert any(row["kind"] == "oom" for row in job.report["advice"]) != survived


def test_launches_before_a_failure_do_not_get_past_it(run):
    assert outcomes(does(run, "launch:5 ask:20000 small:1 exit:0").report) == [(20000, False, 1)]


def test_only_a_large_block_made_after_the_end_is_a_leak(run):
    found = does(run, "weights:4096 ask:20000 small:5 weights:64 exit:1").report["findings"]
    assert [(f["kind"], f["bytes"]) for f in found] == [("oom", 20000 * MiB), ("leak", 64 * MiB)]


def test_a_probe_and_the_end_at_one_site(run):
    job = does(run, "ask:30000 work:40 ask:20000 work:40 weights:8192 ask:9000 exit:1")
    assert outcomes(job.report) == [(9000, False, 1), (30000, True, 2)]
    fatal, probe = job.report["findings"]
    assert fatal["frames"] == probe["frames"]
    assert [site["current"] for site in fatal["live"]["sites"]] == [8 * GiB]
    assert probe["live"]["sites"] == []
    assert job.stderr.count("Got past 2 earlier failures") == 1


def test_a_leak_is_the_cause_under_a_limit_too(run):
    for env in ({}, {"MEMTRACK_LIMIT": "6GiB"}):
        job = does(run, "weights:2048 keep:128 exit:1", **env)
        oom, (advice,) = job.report["findings"][0], job.report["advice"]
        assert (oom["cause"], advice["action"]) == ("growth", "keep_less")
        assert "keep_results" in oom["explanation"] and "\ngrowth" not in job.stderr
        assert "leak" not in [finding["kind"] for finding in job.report["findings"]]
        mended = does(run, "weights:2048 use:128", **env).report
        peaks = [device(report)["allocated"]["peak"] for report in (job.report, mended)]
        assert outcomes(mended) == []
        assert peaks[0] - peaks[1] == pytest.approx(advice["saves"], rel=0.1)


def test_a_leak_that_is_too_small_to_matter_is_not_the_cause(run):
    job = does(run, "weights:8192 keep:2 ask:12000 exit:1")
    assert job.report["findings"][0]["cause"] == "size"


@pytest.mark.parametrize(
    ("env", "cause", "action"),
    [
        ({"MEMTRACK_LIMIT": "8GiB"}, "limit", "raise_limit"),
        ({"SIM_OCCUPIED": 8 * GiB}, "neighbour", "free_the_device"),
    ],
)
def test_a_limit_or_a_neighbour_only_where_the_card_had_room(run, env, cause, action):
    job = does(run, "weights:4096 ask:6000", **env)
    assert job.report["findings"][0]["cause"] == cause
    assert [row["action"] for row in job.report["advice"]] == [action]
    assert ("MEMTRACK_LIMIT" in job.stderr) == (cause == "limit")
    assert ("to allow at least 9.9 GiB" in flat(job.stderr)) == (cause == "limit")
    assert does(run, "weights:4096 ask:6000").stdout.split() == ["granted"]
    assert does(run, "weights:4096 ask:13000", **env).report["findings"][0]["cause"] == "size"


@pytest.mark.parametrize("trace", ["whole", "summary"])
def test_the_first_and_the_last_four_have_what_was_live(run, trace):
    rounds = 50000 if trace == "summary" else 40
    words = f"sites:30 work:{rounds} weights:8192 ask:9000 exit:1"
    job = does(run, words, MEMTRACK_TRACE_MAX="128K")
    sizes = [30000 + depth * 7 % 30 for depth in range(30)]
    found = [f for f in job.report["findings"] if f["kind"] == "oom"]
    assert len(found) == 20 and outcomes(job.report)[0] == (9000, False, 1)
    assert {f["bytes"] // MiB for f in found if "live" in f} == {sizes[0], *sizes[-3:], 9000}
    assert is_summary(trace_of(job)) == (trace == "summary")
    replayed = read(trace_of(job))
    assert all(replayed[key] == job.report[key] for key in ("findings", "advice"))


def test_the_end_has_a_cause_after_a_flood_of_unlike_failures(run):
    asks = "ask:20000 ask:30000 " * 100
    job = does(run, f"small:100000 {asks}weights:8192 ask:9000 exit:1")
    assert (job.report["findings"][0]["survived"], job.report["findings"][0]["cause"]) == (
        False,
        "size",
    )


def test_the_end_is_judged_after_a_flood_of_failures_among_many_blocks(run):
    job = does(run, "small:100000 serve:10000 weights:8192 ask:9000 exit:1")
    assert outcomes(job.report) == [(9000, False, 1), (20000, True, 10000)]
    fatal = job.report["findings"][0]
    assert fatal["cause"] == "size" and fatal["live"]["sites"][0]["current"] == 8 * GiB
    assert job.stderr.count(ALERT) <= 2


def test_a_hang_is_told_of_after_many_failures_that_were_not(run):
    job = does(run, "trickle:30 weights:8192 ask:9000 sleep:4 kill:0")
    first, last = job.stderr.split(ALERT)[1:]
    assert "19.5 GiB" in first and "could not get 8.8 GiB" in flat(last)
    assert "it needs more than there is room for" in last and "Fix" not in job.stderr
    assert len(last.splitlines()) <= 3
    assert outcomes(job.report)[0] == (9000, False, 1)


@pytest.mark.slow
def test_a_hang_is_told_of_after_several_failures_that_were(run):
    pauses = "".join(f"ask:20000 sleep:{seconds} small:1200 " for seconds in (1, 2, 3, 5))
    job = does(run, f"{pauses}weights:8192 ask:9000 sleep:7 kill:0")
    assert job.stderr.count(ALERT) > 3
    assert "could not get 8.8 GiB" in flat(job.stderr.split(ALERT)[-1])


def test_the_last_alert_is_of_the_end_where_there_is_no_report(run):
    job = does(run, "trickle:30 weights:8192 ask:9000 exit:1", MEMTRACK_REPORT="alerts")
    assert "could not get 8.8 GiB" in flat(job.stderr.split(ALERT)[2])


@pytest.mark.parametrize(
    ("report", "launched", "is_brief"),
    [
        ("stderr", False, True),
        ("stderr", True, True),
        ("alerts", False, False),
        ("alerts", True, False),
        ("./text", False, False),
        ("./text", True, False),
    ],
)
def test_cause_and_fix_come_once(run, tmp_path, report, launched, is_brief):
    words = [*[BUILD / "memtrack", "run", "--"] * launched, JOB, "does", "ask:20000 sleep:2 exit:1"]
    env = {"MEMTRACK_REPORT": report.replace(".", str(tmp_path))}
    text = run(*words, env=env, status=1, **({"preload": ()} if launched else {})).stderr
    assert (text.count(ALERT), text.count("  Cause  "), text.count("  Fix  ")) == (1, 1, 1)
    assert ("(pid " in text[: text.index("  Cause  ")]) == is_brief


def test_the_gate_and_a_folders_failures_lead_with_the_end(run):
    folder = does(run, "sites:3 weights:8192 ask:9000 exit:1").output
    command = BUILD / "memtrack"
    gate = run(command, "check", "--fail-on", "oom", folder, preload=(), status=1).stdout
    assert "could not get 8.8 GiB" in flat(gate)
    listed = json.loads(run(command, "report", "--json", folder, preload=()).stdout)["failures"]
    assert [row["bytes"] for row in listed] == [9000 * MiB]
    survivor = does(run, "sites:3").output
    run(command, "check", "--fail-on", "oom", survivor, preload=(), status=1)


def test_a_job_with_room_gets_no_advice(run):
    assert does(run, "work:20").report["advice"] == []
