"""Faults planted in a small CUDA program."""

import json

import pytest
from support.harness import BUILD, GiB, MiB

pytestmark = pytest.mark.simulator

FAULTS = BUILD / "integration" / "findings" / "faults"


def functions(frames):
    return [frame["function"] for frame in frames]


def only_finding(job, kind, size, function):
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"], finding["device"]) == (kind, size, 0)
    assert function in functions(finding["frames"]) and function in finding["message"]
    lead = "  Cause  " if kind == "oom" else f"{kind}  "
    assert job.stderr.rsplit("(pid ", 1)[1].splitlines()[2].startswith(lead)
    return finding


def memtrack(run, *words, status=0):
    return run(BUILD / "memtrack", *words, preload=(), status=status)


def test_ten_thousand_failures_are_one_finding_with_what_was_live(run):
    job = run.unharmed(FAULTS, "out_of_memory")
    finding = only_finding(job, "oom", 7 * GiB, "ask_too_much")
    assert (finding["count"], finding["other_processes"]) == (10000, None)
    (site,) = finding["live"]["sites"]
    assert site["current"] == 10 * GiB and "hog" in functions(site["frames"])
    assert job.stderr.count("ran out of device memory") <= 1


@pytest.mark.parametrize("case", ["recovers", "recovers_again_and_again", "loads_and_unloads"])
def test_what_only_looks_like_a_fault_is_no_finding(run, case):
    job = run.unharmed(FAULTS, case)
    assert job.report["findings"] == []
    assert "ran out" not in job.stderr


def test_a_programs_own_lines_fail_apart(run):
    assert [f["count"] for f in run(FAULTS, "fails_on_two_lines").report["findings"]] == [1, 1]


def test_a_final_failure_is_told_before_the_job_is_killed(run):
    job = run(FAULTS, "hangs_after_failing", status=-9)
    assert job.stderr.count("ran out of device memory") == 1 and "ask_too_much" in job.stderr
    assert [finding["kind"] for finding in job.report["findings"]] == ["oom"]


def test_memtrack_run_passes_the_alert_on(run):
    job = memtrack(run, "run", "--", FAULTS, "hangs_after_failing", status=-9)
    assert job.stderr.count("ran out of device memory") == 1


def test_a_device_that_is_full_of_a_neighbours_memory(run):
    env = {"SIM_OCCUPIED": 12 * GiB, "SIM_CONTEXT_COST": 0, "MEMTRACK_NVML": "off"}
    finding = only_finding(run(FAULTS, "crowded_out", env=env), "oom", 7 * GiB, "ask_too_much")
    assert finding["other_processes"] == 12 * GiB and "Other processes" in finding["message"]


def test_a_double_free_has_all_three_stacks(run):
    finding = only_finding(run.unharmed(FAULTS, "double_free"), "bad_free", 10 * GiB, "wrong_free")
    assert "hog" in functions(finding["allocated_frames"])
    assert "first_free" in functions(finding["freed_frames"])
    assert "3 times" in finding["message"]


def test_frees_of_addresses_that_were_never_allocated(run):
    inside, wild = run.unharmed(FAULTS, "wild_frees").report["findings"]
    assert {(f["kind"], f["bytes"]) for f in (inside, wild)} == {("bad_free", 0)}
    assert "inside a block" in inside["message"] and "never allocated" in wild["message"]


def test_memory_of_another_sort_raises_nothing(run):
    assert run.unharmed(FAULTS, "frees_memory_that_is_not_ours").report["findings"] == []


def test_a_leak(run):
    job = run.unharmed(FAULTS, "leaks")
    assert "3 blocks" in only_finding(job, "leak", 6 * MiB, "forget_to_free")["message"]
    (trace,) = job.output.glob("*.mtrace")
    assert (
        json.loads(memtrack(run, "report", "--json", "--at", "peak", trace).stdout)["findings"]
        == []
    )


def test_churn_starts_at_a_hundred_frees(run):
    assert run(FAULTS, "churns", 99).report["findings"] == []
    finding = only_finding(run(FAULTS, "churns", 100), "churn", 200 * MiB, "churns")
    assert "100 times" in finding["message"]


@pytest.mark.parametrize("case", ["out_of_memory", "double_free", "leaks"])
def test_a_trace_gives_the_same_findings(run, case):
    job = run(FAULTS, case)
    (replayed,) = json.loads(memtrack(run, "report", "--json", job.output).stdout)["processes"]
    assert [f["message"] for f in replayed["findings"]] == [
        f["message"] for f in job.report["findings"]
    ]


def test_a_summary_keeps_the_findings(run):
    job = run(FAULTS, "churns", 50000, env={"MEMTRACK_TRACE_MAX": "64K"})
    assert "holds a summary" in memtrack(run, "report", "--at", "peak", job.output, status=2).stderr
    (replayed,) = json.loads(memtrack(run, "report", "--json", job.output).stdout)["processes"]
    assert [(f["kind"], f["bytes"]) for f in replayed["findings"]] == [("churn", 100000 * MiB)]


def test_the_gate_fails_on_the_kinds_that_it_is_given(run):
    folder = run(FAULTS, "leaks").output
    memtrack(run, "check", "--fail-on", "oom,bad-free", folder)
    for kinds in ("OOM, Leak", "any"):
        assert (
            "forget_to_free" in memtrack(run, "check", "--fail-on", kinds, folder, status=1).stdout
        )
    for kinds in ("leek", ""):
        assert "bad_free" in memtrack(run, "check", f"--fail-on={kinds}", folder, status=2).stderr


def test_a_table_of_ranks_has_their_findings(run):
    folders = [run(FAULTS, "leaks", env={"RANK": rank}).output for rank in (0, 1)]
    assert "leak in rank 0 and 1 more" in memtrack(run, "report", *folders).stdout
