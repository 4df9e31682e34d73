"""What a search of a PyTorch job's objects adds to its verdict and its roles. See keep_hold.py."""

import json

import pytest
from support.harness import MiB, device, named
from support.pytorch import ALLOCATORS, counters, run_pytorch, total
from support.traces import check_traces_match_reports

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

WEIGHTS = 5 * 4 * MiB


def run_cases(run, *words, **options):
    """Returns the job, and {case: (its line, its report)}."""
    job = run_pytorch(run, "keep_hold.py", *words, **options)
    reports = job.reports_by_pid
    cases = {line["case"]: (line, reports[line["pid"]]) for line in counters(job)}
    assert list(cases) == list(words), job.stderr
    return job, {word.partition(":")[0]: case for word, case in cases.items()}


def verdict_of(report):
    verdict = report["findings"][0]
    assert (verdict["kind"], verdict["survived"]) == ("oom", False)
    live = verdict["live"]
    assert total(live["holders"], "bytes") == total(live["roles"], "current")
    assert all(0 < 512 * holder["tensors"] <= holder["bytes"] for holder in live["holders"])
    return verdict


def first_named(verdict):
    return next(holder for holder in verdict["live"]["holders"] if holder["path"])


HELD = {
    "retries_in_handler": ("<OutOfMemoryError being handled>", "exception", "let_go"),
    "logs_errors": ("errors", "exception", "let_go"),
    "keeps_checkpoint": ("state", "object", "let_go"),
    "leaves_cycles": ("<Sample in a dead cycle>", "cycle", "break_cycle"),
}


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_what_the_job_had_finished_with_is_the_cause(run, allocator):
    fixed = [] if allocator else [f"{name}+:1" for name in HELD]
    words = [*(f"{name}:1" for name in HELD), *fixed]
    job, cases = run_cases(run, *words, allocator=allocator)
    text = " ".join(job.stderr.split())
    for name, (path, via, action) in HELD.items():
        line, report = cases[name]
        verdict, advice = verdict_of(report), report["advice"][0]
        holder = first_named(verdict)
        assert line["failed"] and (allocator or not cases[f"{name}+"][0]["failed"]), name
        assert (verdict["cause"], verdict["holder"], advice["action"]) == ("held", path, action)
        assert (holder["path"], holder["via"], holder["bytes"]) == (path, via, advice["saves"])
        assert verdict["explanation"].startswith(path) and f"Cause {verdict['explanation']}" in text
    assert first_named(verdict_of(cases["keeps_checkpoint"][1]))["bytes"] == 16 * 6 * 4 * MiB
    (gc,) = (each for each in cases["leaves_cycles"][1]["findings"] if each["kind"] != "oom")
    assert (gc["kind"], gc["holder"]) == ("gc", "<Sample in a dead cycle>")
    assert "memory that it had finished with" in text, "the alert comes after the search"
    check_traces_match_reports(job)


def test_what_is_in_use_or_would_not_do_is_not_the_cause(run):
    words = ["has_loaded_dataset:1", "updates_loaded_average:1", "retries_in_vain:1"]
    job, cases = run_cases(run, *words, "shares")
    verdicts = [verdict_of(cases[word[:-2]][1]) for word in words]
    assert [verdict["cause"] for verdict in verdicts] == ["size"] * 3
    assert [verdict["holder"] for verdict in verdicts[:2]] == ["data['x']", "average"]

    row, by_one, by_both = json.loads(job.stdout.splitlines()[-2])
    assert {row["path"], row["shared_with"]} == {"first", "second"}
    assert (by_one, by_both) == (0, row["bytes"]) == (0, 24 * MiB)


def test_the_failure_that_ends_a_job_is_searched_however_it_ends(run):
    floods = ["floods_then_dies", "floods_then_exits", "floods_then_exits_at_once"]
    floods.append("repeats_then_gives_up")
    others = "gives_up", "fails_in_recomputing", "fails_on_second_device"
    _, cases = run_cases(run, *(f"{name}:1" for name in (*floods, *others)), env={"SIM_DEVICES": 2})
    live = verdict_of(cases["gives_up"][1])["live"]
    assert live["holders_search"]["freed"] == total(live["holders"], "bytes") > 512 * MiB
    for name in floods:
        holder = first_named(verdict_of(cases[name][1]))
        assert (holder["path"], holder["function"]) == ("pieces", "hoard"), name
        assert holder["bytes"] == holder["tensors"] * 64 * MiB > 512 * MiB
        assert (holder["largest"]["shape"], holder["largest"]["dtype"]) == ([64 * MiB], "uint8")

    verdict = verdict_of(cases["fails_in_recomputing"][1])
    assert (first_named(verdict)["path"], first_named(verdict)["bytes"]) == ("ballast", 300 * MiB)
    assert verdict["live"]["holders_search"]["graphs"]

    report = cases["fails_on_second_device"][1]
    assert first_named(verdict_of(report))["bytes"] == 200 * MiB
    rows = [device(report, index)["holders"] for index in (0, 1)]
    assert [(row["path"], row["bytes"]) for (row,) in rows] == [
        ("pair", 100 * MiB),
        ("pair", 200 * MiB),
    ]


def test_the_fix_suits_what_is_held(run):
    piles = {"sums_losses": ("total", ".detach()"), "keeps_slices": ("firsts", ".clone()")}
    words = [f"{name}{fix}:1" for name in piles for fix in ("", "+")]
    _, cases = run_cases(run, *words, "makes_a_table:1")
    for name, (path, fix) in piles.items():
        report = cases[name][1]
        holder = first_named(verdict_of(report))
        assert (holder["path"], holder["view"]) == (path, name == "keeps_slices")
        assert fix in report["advice"][0]["message"] and not cases[f"{name}+"][0]["failed"]
    verdict = verdict_of(cases["makes_a_table"][1])
    assert (verdict["cause"], verdict["holder"]) == ("size", "embeddings")
    assert "embeddings (in makes_a_table) holds 400.0 MiB in 1 tensor" in verdict["explanation"]


def test_a_holder_of_growth_is_not_charged_for_anothers(run):
    _, cases = run_cases(run, "fills_two_lists", "passes_them_on")
    (both,), (moved,) = (report["findings"] for _, report in cases.values())
    assert both["message"].startswith("large (in fills_two_lists), with others, gained 28.0 MiB")
    assert moved["holder"] == "archive"


def test_growth_with_no_model_is_searched_but_loading_is_not(run):
    _, cases = run_cases(run, "leaks_between_pauses", "leaks_until_exit", "uploads_a_dataset")
    found = {
        name: [(finding["kind"], finding["holder"]) for finding in report["findings"]]
        for name, (_, report) in cases.items()
    }
    assert list(found.values()) == [[("growth", "kept")], [("growth", "Trainer.kept")], []]
    assert device(cases["uploads_a_dataset"][1])["holders"] is None


def test_a_job_that_resumes_has_its_roles_and_is_not_searched(run):
    ways = ["on_device", "from_host", "by_hand", "fused", "by_assigning", "midway", "and_keeps"]
    _, cases = run_cases(run, *(f"resumes_{way}" for way in ways))
    for name, (line, report) in cases.items():
        row = device(report)
        roles = named(row["roles"], "at_peak")
        assert not line["failed"] and row["holders"] is None and report["findings"] == [], name
        assert roles["weights"] == WEIGHTS, name
        assert roles["optimizer"] == pytest.approx(2 * WEIGHTS, rel=0.001), name
        spare = WEIGHTS if name == "resumes_and_keeps" else 0
        assert roles.get("unknown", 0) == pytest.approx(spare, abs=MiB / 100), name
