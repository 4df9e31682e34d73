"""A failure names the processes that held the same GPU at that moment."""

import json
import subprocess

import pytest
from integration.run_command.live import PRELOAD, environment
from support.harness import BUILD, MiB

pytestmark = pytest.mark.simulator

FAIL = "device 0 weights 8 refused 99999"


@pytest.fixture
def start(tmp_path):
    """Runs programs/job.c up to its first `meet`."""
    jobs = []

    def call(actions, **env):
        job = subprocess.Popen(
            [BUILD / "integration/report_command/job", *actions.split()],
            env=environment({**PRELOAD, "MEMTRACK_OUTPUT": tmp_path / "traces", **env}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        jobs.append(job)
        assert job.stdout.readline()
        return job

    yield call
    for job in jobs:
        job.kill()
        job.wait()


def finish(*jobs):
    for job in jobs:
        job.communicate(timeout=30)
        assert job.returncode == 0


def failures(memtrack, *words):
    return json.loads(memtrack("report", "--json", *words).stdout)["failures"]


def test_only_those_on_that_gpu_at_that_moment_are_named(memtrack, record, start, line_of):
    record("device 2 weights 900")
    holder = start(
        "device 1 batch 700 release 0 weights 300 batch 20 meet 0 batch 800",
        RANK=5,
        CUDA_VISIBLE_DEVICES="3,2",
    )
    small = start("device 2 weights 10 meet 0")
    same_ordinal = start("device 0 weights 500 meet 0")
    comes_later = start("device 1 weights 1 meet 0 device 2 weights 600")
    folder = record(FAIL, RANK=1, CUDA_VISIBLE_DEVICES="2").parent
    finish(holder, small, same_ordinal, comes_later)
    record("device 2 weights 900")

    (failure,) = failures(memtrack, folder)
    assert failures(memtrack, "--at", "1000", folder) == [failure]
    assert (failure["rank"], failure["bytes"]) == (1, 99999 * MiB)
    keys = ("pid", "rank", "device", "reserved", "site_bytes", "exact")
    assert [tuple(row[key] for key in keys) for row in failure["neighbours"]] == [
        (holder.pid, 5, 1, 320 * MiB, 300 * MiB, True),
        (small.pid, None, 2, 10 * MiB, 10 * MiB, True),
    ]
    assert failure["neighbours"][0]["command"] == [str(BUILD / "integration/report_command/job")]
    assert (
        f"  pid {holder.pid} (rank 5) held 320.0 MiB, 320.0 MiB in use: job\n"
        f"    300.0 MiB  weights  job.c:{line_of('weights')} "
    ) in memtrack("report", folder).stdout


def test_a_neighbour_that_still_runs_is_named(memtrack, record, start):
    holder = start("device 0 weights 300 nap 500 meet 0")
    (failure,) = failures(memtrack, record(FAIL).parent)
    assert [(row["pid"], row["reserved"]) for row in failure["neighbours"]] == [
        (holder.pid, 300 * MiB)
    ]


def test_a_summary_is_called_approximate(memtrack, record, start):
    holder = start(
        "device 0 churn 100000 weights 300 nap 300 meet 0 nap 300 batch 50",
        MEMTRACK_TRACE_MAX="64KiB",
    )
    folder = record(FAIL).parent
    finish(holder)
    ((row,),) = (failure["neighbours"] for failure in failures(memtrack, folder))
    assert (row["reserved"], row["exact"]) == (300 * MiB, False)
    text = memtrack("report", folder).stdout
    assert "held about 300.0 MiB" in text and "Approximate" in text


def test_a_failure_alone_names_nobody(memtrack, record):
    record("device 0 weights 30 nap 300 signal_self 9", status=-9)
    folder = record(FAIL).parent
    assert [failure["neighbours"] for failure in failures(memtrack, folder)] == [[]]
    assert "same GPU" not in memtrack("report", folder).stdout


def test_a_trace_named_twice_counts_once(memtrack, record, tmp_path):
    trace = record("device 0 weights 8")
    (tmp_path / "link").symlink_to(trace)
    report = memtrack("report", "--json", trace, trace, trace.parent, tmp_path / "link")
    assert len(json.loads(report.stdout)["processes"]) == 1
