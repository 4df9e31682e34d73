"""Fails each of the library's own calls in turn: that one alone, and all from that one on."""

import itertools
import json
import os
import sys

import pytest
from support.cases import check_books
from support.harness import BUILD, LIBRARY
from support.traces import report_command

pytestmark = pytest.mark.simulator

PROGRAMS = BUILD / "safety" / "faults"
PRELOAD = (LIBRARY, PROGRAMS / "inject.so")
SCRIPT = f"import ctypes; ctypes.CDLL({str(PROGRAMS / 'job.so')!r}).work()"
JOBS = {"c": (PROGRAMS / "job", "work"), "python": (sys.executable, "-ISc", SCRIPT)}
SETTINGS = {
    "MEMTRACK_REPORT": "report.txt",
    "MEMTRACK_METRICS": "metrics.prom",
    "MEMTRACK_RING": "64KiB",
}
LIMITS = {"c": None, "python": "1GiB"}
STRIDES = {("c", "mmap"): 3, ("python", "mmap"): 11, ("python", "open"): 7, ("python", "malloc"): 7}


def check_figures(job, report, limited):
    if not report["exact"]:
        assert report["notes"]
        return
    if limited:  # the driver never hears of a request that the limit refuses
        report["devices"][0]["calls"]["failed"] = job.books()["devices"][0]["calls"]["failed"]
    check_books(job, report)


def detail(report):
    row = report["devices"][0]
    return [finding["kind"] for finding in report["findings"]], row["scopes"], row["name"]


def check_outputs(job, clean, call, limited):
    # Where no write works, nothing can be said.
    warned = "memtrack: cannot" in job.stderr or "not tracking" in job.stderr or call == "write"
    for pattern in ("output/*.json", "output/*.mtrace", "report.txt", "metrics.prom"):
        assert warned or list(job.folder.glob(pattern)), f"no {pattern}"
    assert not list(job.folder.rglob("*.tmp"))
    for report in job.reports:
        check_figures(job, report, limited)
        assert "host memory" in str(report["notes"]) or detail(report) == detail(clean)
    for path in job.output.glob("*.mtrace"):
        done = report_command("--json", path)
        if done.returncode:
            assert done.returncode > 0 and path.name in done.stderr
        elif (report := json.loads(done.stdout))["process"]["end"] == "exit":
            check_figures(job, report, limited)
        else:
            assert warned


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from_then_on"])
@pytest.mark.parametrize("call", ["mmap", "malloc", "atexit", "open", "write", "pthread_create"])
@pytest.mark.parametrize("host", JOBS)
def test_the_job_finishes_and_the_report_is_honest(run, host, call, lasting):
    settings = {**SETTINGS, "MEMTRACK_LIMIT": LIMITS[host]}
    clean = run.unharmed(*JOBS[host], env=settings, preload=PRELOAD)
    assert clean.report["exact"]
    stride = 1 if os.environ.get("TEST_EVERY_CALL") else STRIDES.get((host, call), 1)
    faults = []
    for number in itertools.count(1, stride):
        plan = f"{call} {number} {10**9 if lasting else number}"
        job = run(*JOBS[host], env={**settings, "TEST_FAIL": plan}, preload=PRELOAD, status=None)
        try:
            assert (job.status, job.stdout) == (0, clean.stdout)
            check_outputs(job, clean.report, call, LIMITS[host])
        except AssertionError as error:
            faults.append(f"{plan} in {job.folder.name}: {str(error)[:200]}")
        if not (job.folder / "failed").exists():
            break
    print(f"{host} {call}: {number - 1} calls")
    assert number > 1
    assert not faults, "\n".join(faults)


def test_a_dlopen_that_runs_out_of_memory_leaves_the_loader_usable(run):
    """glibc keeps its lock if malloc fails again while it cleans up."""
    script = f"{SCRIPT}; ctypes.CDLL('libc.so.6').usleep(100000); ctypes.CDLL('libm.so.6').cos"
    for number in itertools.count(1):
        env = {"TEST_FAIL": f"malloc {number} {10**9}"}
        job = run(sys.executable, "-ISc", script, env=env, preload=PRELOAD, timeout=60)
        check_figures(job, job.report, limited=False)
        if not (job.folder / "failed").exists():
            break
    assert number > 1


def test_no_library_is_opened_when_memory_is_nearly_gone(run):
    env = {"LD_DEBUG": "files"}
    assert "libnvidia-ml" in run(*JOBS["python"], env=env, preload=PRELOAD).stderr
    job = run(*JOBS["python"], env={**env, "TEST_FAIL": f"large 1 {10**9}"}, preload=PRELOAD)
    assert "libnvidia-ml" not in job.stderr and "host memory" in str(job.report["notes"])
