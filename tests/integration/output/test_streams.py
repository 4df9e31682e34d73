"""The report and the alerts follow the job's standard error, and never land in its data."""

import os
import signal
import subprocess
import time

import pytest
from support.harness import BUILD, LIBRARY, SIM, on_platform

pytestmark = pytest.mark.simulator

HOST = BUILD / "integration" / "output" / "streams"
TOTALS, ALERT = "peak reserved 60.0 MiB", "ran out of device memory"


@pytest.mark.parametrize("case", ["redirect", "redirect_in_child"])
@pytest.mark.parametrize(
    "way", ["dup2", "dup3", "freopen", "freopen64", "close_first", "child_too"]
)
def test_a_redirection_after_the_first_call_is_followed(run, case, way):
    job = run(HOST, case, way, timeout=20)
    alert, report = (job.folder / "log").read_text().split(TOTALS)
    assert ALERT in alert and report
    assert job.stderr == ""


@pytest.mark.parametrize(("end", "status"), [("restored", 0), ("killed", -signal.SIGTERM)])
def test_a_capture_gets_the_alert_but_the_last_report_outlives_it(run, end, status):
    job = run(HOST, "capture", end, status=status, timeout=20)
    assert ALERT in job.stdout
    assert TOTALS in job.stderr


@pytest.mark.parametrize(
    "way", ["late", "early", "copied", "same_inode", "put_back", "copy_kept", "stdout"]
)
def test_a_data_file_that_took_the_number_gets_nothing(run, way):
    env = {"MEMTRACK_REPORT": "/dev/stdout" if way == "stdout" else None}
    job = run(HOST, "reuse", way, env=env)
    assert (job.folder / "data").read_text() == "data"
    assert (TOTALS in job.stderr) == (way in ("copy_kept", "stdout"))


@pytest.fixture
def behind_full_pipe(tmp_path):
    jobs = []

    def start(argument, **settings):
        variables = {"LD_PRELOAD": LIBRARY, "LD_LIBRARY_PATH": SIM, **settings}
        words, env = on_platform([HOST, "full_pipe", argument], variables)
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        jobs.append(subprocess.Popen(words, env=env, cwd=tmp_path, text=True, **pipes))
        while not (tmp_path / "filled").exists():
            assert jobs[0].poll() is None
            time.sleep(0.01)
        return jobs[0]

    yield start
    jobs[0].kill()
    jobs[0].communicate()


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_full_pipe_that_is_read_late_gets_the_report(behind_full_pipe, stream):
    job = behind_full_pipe(stream, MEMTRACK_REPORT=f"/dev/{stream}")
    time.sleep(4)
    assert TOTALS in getattr(job, stream).read()


def test_a_full_named_pipe_that_is_read_late_gets_the_report(behind_full_pipe, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    both_ends = os.open(tmp_path / "fifo", os.O_RDWR | os.O_NONBLOCK)
    os.write(both_ends, bytes(1 << 20))
    job = behind_full_pipe("stdout", MEMTRACK_REPORT="fifo")
    time.sleep(4)
    text = os.read(both_ends, 1 << 20)
    assert job.communicate()[1] == ""
    assert TOTALS.encode() in text + os.read(both_ends, 1 << 20)
    os.close(both_ends)


def test_an_alert_waits_for_its_reader(behind_full_pipe):
    job = behind_full_pipe("hang", MEMTRACK_SIGNAL="USR1")
    time.sleep(4)
    lines = (line for line in job.stderr if line.strip())
    job.send_signal(signal.SIGUSR1)  # so that a lost alert fails the test, and does not hang it
    first = next(lines)
    assert ALERT in first, first


def test_a_signal_ends_the_wait_for_a_reader(behind_full_pipe):
    job = behind_full_pipe("stderr")
    job.terminate()
    assert job.wait(timeout=8) == -signal.SIGTERM
