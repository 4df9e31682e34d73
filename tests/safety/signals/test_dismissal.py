"""`check` passes workers that their pool has ended, and no rank that was ended in mid-work."""

import itertools
import subprocess
import sys
from pathlib import Path

import pytest
from integration.python.conftest import python  # noqa: F401
from support.traces import COMMAND

WORKERS = Path(__file__).with_name("workers.py")
METHODS = ["fork", "spawn", "forkserver"]
CUT_SHORT = ["spawned_rank", "stranger", "busy_process", "busy_pool", "pool_busy_in_c"]


def check(job, bound):
    command = [COMMAND, "check", "--max-reserved", bound, job.output]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("way", ["pool", "slow_pool", "starting_pool", "initializing_pool"])
def test_check_passes_a_job_with_a_pool(run, way, method):
    job = run(COMMAND, "run", sys.executable, WORKERS, way, method, preload=())
    if way == "slow_pool":
        assert {report["process"]["end"] for report in job.reports} == {"signal"}
    done = check(job, "48MiB")
    assert done.returncode == 0, done.stdout
    assert check(job, "23MiB").returncode == 1


@pytest.mark.parametrize("method", METHODS)
def test_each_python_tells_idle_from_busy(run, python, method):  # noqa: F811
    for way in "slow_pool", "initializing_pool", "busy_pool", "pool_busy_in_c":
        job = run(python, WORKERS, way, method, env={"MEMTRACK_STACKS": "off"})
        assert {report["process"]["dismissed"] for report in job.reports} == {"busy" not in way}


@pytest.mark.parametrize(
    ("way", "method"),
    [("launcher", "fork"), ("plain_fork", "fork"), *itertools.product(CUT_SHORT, METHODS)],
)
def test_check_refuses_work_that_was_cut_short(run, way, method):
    done = check(run(sys.executable, WORKERS, way, method), "48MiB")
    assert (done.returncode, "a signal ended it" in done.stdout) == (1, True)
