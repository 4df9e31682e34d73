import os
import signal
import subprocess

import pytest
from support.harness import BUILD, LIBRARY, SIM, MiB


@pytest.mark.parametrize("measure", ["reserved", "allocated"])
def test_the_peak_is_held_to_the_byte(memtrack, record, line_of, measure):
    record("device 0 weights 10", RANK=0)
    folder = record("device 0 weights 40 batch 20 release 0", RANK=1).parent
    assert "Passed" in memtrack("check", f"--max-{measure}", "60MiB", folder).stdout
    text = memtrack("check", f"--max-{measure}={60 * MiB - 1}", folder, status=1).stdout
    assert f"FAIL rank 1: cuda:0 peak {measure} 60.0 MiB" in text and "by 1 B" in text
    assert f"job.c:{line_of('batch')}" in text
    assert "rank 0" not in text


def test_a_killed_job_fails(memtrack, record):
    trace = record("device 0 weights 1 nap 600 signal_self 9", status=-9)
    assert "killed" in memtrack("check", "--max-reserved", "1T", trace, status=1).stdout


@pytest.mark.simulator
def test_a_running_job_fails(memtrack, tmp_path):
    env = {"LD_PRELOAD": LIBRARY, "LD_LIBRARY_PATH": SIM, "MEMTRACK_OUTPUT": tmp_path}
    actions = f"device 0 weights 1 nap 600 signal_self {signal.SIGSTOP.value}"
    job = subprocess.Popen([BUILD / "integration/report_command/job", *actions.split()], env=env)
    try:
        assert os.WIFSTOPPED(os.waitpid(job.pid, os.WUNTRACED)[1])
        assert "still running" in memtrack("check", tmp_path, status=1).stdout
    finally:
        job.kill()
        job.wait()


def test_a_cut_trace_fails(memtrack, record):
    trace = record("device 0 weights 1")
    trace.write_bytes(trace.read_bytes()[:-1])
    assert "cut short" in memtrack("check", trace, status=1).stdout


def test_an_unreadable_trace_is_no_pass(memtrack, record):
    folder = record("device 0 weights 1").parent
    (folder / "other.mtrace").write_text("This is not what a trace looks like.")
    assert "Passed" not in memtrack("check", folder, status=2).stdout


@pytest.mark.simulator
def test_a_trace_with_no_device_fails(memtrack, record):
    assert "holds no device" in memtrack("check", record("empty_pool 0"), status=1).stdout


@pytest.mark.simulator
def test_an_inexact_trace_fails_with_its_note(memtrack, record):
    trace = record("unknown_variant", program=BUILD / "integration/cuda_calls/lookups")
    text = memtrack("check", trace, status=1).stdout
    assert "inexact" in text and "cuMemAlloc" in text


def test_a_job_that_reserved_nothing_fails(memtrack, record):
    assert "nothing was checked" in memtrack("check", record("device 0"), status=1).stdout


def test_ranks_with_no_trace_are_named(memtrack, record):
    record("device 0 weights 1", RANK=0)
    folder = record("device 0 weights 1", RANK=3).parent
    assert (
        "2 of the lower ranks left no trace here, first rank 1" in memtrack("check", folder).stdout
    )


@pytest.mark.parametrize("kinds", ["leak oom", "oom leak", "gc leak,churn oom", "leak leak"])
def test_a_repeated_list_adds_up(memtrack, record, kinds):
    trace = record("device 0 weights 1")
    flags = [f"--fail-on={kind}" for kind in kinds.split()]
    assert "never freed 1.0 MiB" in memtrack("check", *flags, trace, status=1).stdout
    assert "Passed" in memtrack("check", "--fail-on=gc", "--fail-on=oom", trace).stdout


def test_a_flag_repeated_with_one_value_counts_once(memtrack, record):
    flags = ["--max-reserved=2MiB", "--max-reserved", "2MiB"]
    assert "of 2.0 MiB" in memtrack("check", *flags, record("device 0 weights 1")).stdout


def test_a_trace_that_ends_in_zeros_fails(memtrack, record):
    trace = record("device 0 weights 1")
    trace.write_bytes(trace.read_bytes()[:-30] + bytes(4096))
    assert "cut short" in memtrack("check", "--max-reserved=1T", trace, status=1).stdout
