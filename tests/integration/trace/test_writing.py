"""What a trace holds after a kill, past its bound, and where it cannot be written."""

import re
import signal

import pytest
from support.cases import headlines, level
from support.harness import LIBRARY, KiB, MiB, device
from support.traces import (
    COMMAND,
    JOB,
    check_traces_match_reports,
    is_summary,
    read,
    trace_of,
)

SITES = 4096
SITES_PEAK = sum(range(1, SITES + 1)) * KiB
SITES_KEPT = sum(range(2, SITES + 1, 2)) * KiB
WORK_PAIRS, LONG_RUN_PAIRS = 1001, 41001
SMALLEST = {"MEMTRACK_TRACE_MAX": "64KiB"}


def killed(run, case, env=None):
    job = run(JOB, case, status=-signal.SIGKILL, env=env)
    report = read(trace_of(job))
    assert is_summary(trace_of(job)) == bool(env)
    assert report["process"]["end"] == "killed"
    assert any("killed" in note for note in report["notes"])
    return device(report)


def test_a_kill_leaves_every_earlier_event(run):
    row = killed(run, "killed_later")
    assert level(row["reserved"]) == (20 * MiB, 60 * MiB)
    assert row["calls"] == {"alloc": WORK_PAIRS + 1, "free": WORK_PAIRS, "failed": 0}
    assert "main" in {frame["function"] for frame in row["sites"][0]["frames"]}


@pytest.mark.parametrize(
    ("case", "env", "pairs"),
    [
        ("killed_after_failure", None, WORK_PAIRS),
        ("summary_killed_after_failure", SMALLEST, LONG_RUN_PAIRS),
    ],
)
def test_a_failure_is_written_before_its_call_returns(run, case, env, pairs):
    row = killed(run, case, env)
    assert level(row["reserved"]) == (22 * MiB, 60 * MiB)
    assert row["calls"] == {"alloc": pairs + 2, "free": pairs, "failed": 1}


def test_a_summary_is_refreshed_and_survives_a_kill(run):
    row = killed(run, "summary_killed_later", SMALLEST)
    assert level(row["reserved"]) == (SITES_KEPT + 2 * MiB, SITES_PEAK)


def timelines(text):
    return [line for line in text.splitlines() if re.match(r"  (reserved|in use) .* peak ", line)]


def test_a_summary_that_fits_is_the_whole_report(run):
    job = run(JOB, "long_run", env=SMALLEST)
    assert is_summary(trace_of(job))
    check_traces_match_reports(job)


@pytest.mark.parametrize("bound", [64 * KiB, 96 * KiB])
def test_thousands_of_sites_stay_within_the_bound(run, bound):
    job = run(JOB, "many_sites", env={"MEMTRACK_TRACE_MAX": bound, "LC_ALL": "C.UTF-8"})
    path = trace_of(job)
    assert int(re.search(r"largest: (\d+)", job.stderr)[1]) <= bound
    assert is_summary(path) and path.stat().st_size <= bound

    report = read(path)
    row, whole = device(report), device(job.report)
    assert sum(site.get("merged", 1) for site in whole["sites"]) >= SITES
    assert len(whole["sites"]) > len(row["sites"]) > 10
    assert level(row["reserved"]) == (SITES_KEPT, SITES_PEAK)
    for key in ("reserved", "allocated", "calls", "kinds", "owners"):
        assert row[key] == whole[key], key
    assert sum(site["at_peak"] for site in row["sites"]) == SITES_PEAK
    assert sum(site["current"] for site in row["sites"]) == SITES_KEPT
    assert all(site in whole["sites"] for site in row["sites"] if site["frames"])
    assert report["exact"] and any("merged" in note for note in report["notes"])

    shown = run(COMMAND, "report", path, preload=(), env={"LC_ALL": "C.UTF-8"}).stdout
    assert timelines(shown) == timelines(job.stderr) != []


def test_hundreds_of_devices_stay_within_the_bound(run):
    job = run(JOB, "many_devices", env=SMALLEST)
    assert trace_of(job).stat().st_size <= 64 * KiB
    report = read(trace_of(job))
    assert report["process"]["end"] == "exit"
    for index in range(200):
        assert level(device(report, index, "npu")["reserved"]) == ((index + 1) << 30,) * 2


def check_one_warning(job, cause):
    (warning,) = (line for line in job.stderr.splitlines() if "cannot write" in line)
    assert cause in warning
    assert len(headlines(job.stderr)) == 1
    assert "peak reserved 60.0 MiB" in job.stderr


def test_a_summary_that_cannot_fit_is_not_written(run):
    job = run(JOB, "long_names", env=SMALLEST)
    check_one_warning(job, "File too large")
    assert all(path.stat().st_size <= 64 * KiB for path in job.output.glob("*.mtrace"))


NO_BOOKS = {"SIM_BOOKS": None}  # the simulator's own file would pass the limit


@pytest.mark.parametrize("limit", [0, 200])
def test_a_limit_on_file_size_gets_one_warning(run, limit):
    job = run.unharmed(JOB, "limited", limit, env=NO_BOOKS)
    check_one_warning(job, "File too large")
    assert not list(job.output.glob("*.tmp"))


def test_a_summary_takes_over_where_only_the_events_do_not_fit(run):
    job = run.unharmed(JOB, "limited", 64 * KiB, env=NO_BOOKS)
    assert is_summary(trace_of(job))
    check_traces_match_reports(job)


def test_a_folder_that_cannot_be_made_gets_one_warning(run, tmp_path):
    (tmp_path / "file").touch()
    job = run.unharmed(JOB, "long_run", env={"MEMTRACK_OUTPUT": tmp_path / "file" / "below"})
    check_one_warning(job, "Not a directory")


@pytest.mark.parametrize(
    ("call", "cause"), [("write", "No space left on device"), ("open", "Read-only file system")]
)
def test_a_full_or_read_only_disk_gets_one_warning(run, call, cause):
    preload = (JOB.with_name("bad-disk.so"), LIBRARY)
    job = run.unharmed(JOB, "long_run", preload=preload, env={"TEST_FAILING_CALL": call})
    check_one_warning(job, cause)
    assert not list(job.output.glob("*.tmp"))
