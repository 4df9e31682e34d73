"""A process that replaces itself keeps its peak, and one whose exec fails goes on being tracked."""

import subprocess
import sys
from signal import SIGKILL, SIGTERM

import pytest
from safety.signals.hosts_that_end import check_totals_came, host
from support import traces
from support.cases import PLAIN, Holds, headlines
from support.harness import BUILD, GiB, device

every_name = pytest.mark.parametrize(
    "name",
    ["execv", "execve", "execvp", "execvpe", "execl", "execle", "execlp", "fexecve", "execveat"],
)


def check_end(job, end, holds=PLAIN):
    for report in job.report, traces.read(traces.trace_of(job)):
        assert (report["process"]["end"], report["exact"]) == (end, True)
        holds.check(device(report))


@every_name
def test_the_peak_is_kept(run, name):
    job = host(run, f"exec at_once {name}", -SIGTERM)
    check_totals_came(job)
    assert "At exec" in job.stderr
    check_end(job, "exec")


@every_name
def test_a_missing_program_causes_no_report(run, name):
    job = host(run, f"exec missing {name}")
    check_totals_came(job)
    check_end(job, "exit")


@pytest.mark.parametrize(("number", "end"), [(0, "exit"), (SIGTERM, "signal")])
def test_tracking_goes_on_after_the_kernel_refuses(run, number, end):
    job = host(run, f"exec refused {number:d}", -number)
    check_end(job, end, Holds((124, 124), calls=(4, 1, 0)))


def test_a_kill_after_a_refusal_is_not_an_exec(run):
    job = host(run, f"exec refused {SIGKILL:d}", -SIGKILL)
    assert job.report["process"]["end"] == "running"
    assert traces.read(traces.trace_of(job))["process"]["end"] == "killed"


def test_both_programs_of_one_pid_keep_their_files(run):
    job = host(run, "exec again")
    for reports in job.reports, map(traces.read, job.output.glob("*.mtrace")):
        assert sorted(report["process"]["end"] for report in reports) == ["exec", "exit"]


@pytest.mark.parametrize("case", ["in_a_child_of_vfork", "as_a_daemon"])
def test_one_report_at_exit(run, case):
    job = host(run, f"exec {case}")
    check_totals_came(job)
    check_end(job, "exit")


@pytest.mark.simulator
def test_python_searches_the_path_and_check_sees_the_peak(run):
    script = """if True:
        import ctypes, os
        cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        cuda.cuInit(0)
        cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        cuda.cuCtxSetCurrent(context)
        assert cuda.cuMemAlloc_v2(ctypes.byref(context), ctypes.c_size_t(8 << 30)) == 0
        os.execvpe("true", ["true"], {"PATH": "/a:/b:/usr/bin:/bin"})"""
    job = run(sys.executable, "-c", script)
    assert len(headlines(job.stderr)) == 1
    assert device(job.report)["reserved"]["peak"] == 8 * GiB
    for bound, status in ("7GiB", 1), ("8GiB", 0):
        words = [BUILD / "memtrack", "check", "--max-reserved", bound, job.output]
        assert subprocess.run(words, capture_output=True).returncode == status
