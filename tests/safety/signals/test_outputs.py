"""Output that cannot be written costs the job nothing: one warning, and the totals still come."""

from signal import SIGTERM

import pytest
from safety.signals.hosts_that_end import HOSTS, check_totals_came, host, warnings
from support import traces
from support.cases import Holds, check_books, check_consistent
from support.harness import LIBRARY, device

PAIRS = 20000
ENDS = pytest.mark.parametrize(("end", "status"), [("exit", 0), ("signal", -SIGTERM)])


def troubled(run, case, end, status, env, **options):
    env = {"SIM_BOOKS": None, "MEMTRACK_RING": "64KiB", **env}
    return host(run, f"outputs {case} {end}", status, env=env, **options)


@ENDS
@pytest.mark.parametrize(
    ("case", "report", "cause"),
    [
        ("full_disk", None, "No space left on device"),
        ("full_disk", "output/report.txt", "No space left on device"),
        ("read_only_disk", None, "Read-only file system"),
        ("read_only_folder", None, "Permission denied"),
        ("size_limit", None, "File too large"),
        ("size_limit", "report.txt", "File too large"),
        ("plain", "/dev/full", "No space left on device"),
        ("unopened_fifo", "./fifo", "nobody is reading"),
        ("closed_pipe", "/dev/fd/99", "nobody is reading"),
    ],
)
def test_one_warning_names_the_cause(run, case, report, cause, end, status):
    job = troubled(run, case, end, status, {"MEMTRACK_REPORT": report})
    (warning,) = warnings(job)
    assert cause in warning
    check_totals_came(job)


def test_a_pipe_that_nobody_drains(run):
    job = troubled(run, "full_pipe", "exit", 0, {"MEMTRACK_REPORT": "/dev/fd/99"})
    (warning,) = warnings(job)
    assert "Timed out" in warning
    check_totals_came(job)


@ENDS
@pytest.mark.parametrize("case", ["closed_stderr", "full_stderr"])
def test_the_files_do_not_depend_on_standard_error(run, case, end, status):
    job = troubled(run, case, end, status, {})
    assert job.report["process"]["end"] == end
    Holds((24, 60), calls=(PAIRS + 3, PAIRS + 1, 0)).check(device(job.report))
    traces.check_traces_match_reports(job)


@ENDS
def test_a_file_system_that_hangs_for_ever(run, end, status):
    env = {"MEMTRACK_REPORT": "output/memtrack.txt"}
    job = troubled(run, "plain", end, status, env, preload=(LIBRARY, HOSTS / "libhang.so"))
    check_totals_came(job)
    (warning,) = warnings(job)
    assert "Timed out" in warning


def test_a_job_that_is_stopped_and_continued(run):
    job = host(run, "outputs stopped", unharmed=False, env={"MEMTRACK_RING": "64KiB"})
    (report,) = job.reports
    assert device(report)["calls"]["free"] == 3 * PAIRS + 1
    check_consistent(report)
    check_books(job, report)
    traces.check_traces_match_reports(job)
    assert warnings(job) == []
