"""Under `memtrack run` a job gets each signal once, whichever of the two it was sent to."""

import contextlib
import ctypes
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGQUIT, SIGRTMIN, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM

import pytest
from integration.run_command.live import JOB, MEMTRACK, Background, eventually
from support.harness import BUILD

COUNTER = BUILD / "safety" / "signals" / "counter"
NUMBERS = [SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGRTMIN]
PYTHON = f"""
import os, signal
for number in {list(map(int, NUMBERS))}:
    signal.signal(number, lambda number, _: os.write(1, b"%d\\n" % number))
signal.signal(signal.SIGVTALRM, lambda *_: os._exit(0))
print("pid", os.getpid(), flush=True)
while True:
    signal.sigtimedwait([], 0.01)
"""
SHELL = "".join(f"trap 'echo {n}' {n}; " for n in map(int, NUMBERS))
SHELL += f"trap 'exit 0' {SIGVTALRM:d}; echo pid $$; while :; do sleep 0.01 & wait; done"
WAYS = ["sigaction", "signal", "sigwait", "sigwaitinfo", "sigtimedwait"]
WITH_RECEIPTS = {
    **{way: [COUNTER, way] for way in WAYS},
    "python": [sys.executable, "-c", PYTHON],
    "shell": ["sh", "-c", SHELL],
    "after exec": ["sh", "-c", 'exec "$0" signal', COUNTER],
    "own group": ["setsid", COUNTER, "signal"],
}
WITHOUT = {"static": [f"{COUNTER}-static", "signal"], "signalfd": [COUNTER, "signalfd"]}
JOBS = WITH_RECEIPTS | WITHOUT


class Counted(Background):
    """A job that prints the signals that it gets."""

    def __init__(self, folder, name, launcher=()):
        super().__init__(folder, *launcher, MEMTRACK, "run", "--report=off", *JOBS[name])
        self.job = int(eventually(lambda: re.match(r"pid (\d+)\n", self.out()))[1])
        self.command = int(Path(f"/proc/{self.job}/stat").read_text().split()[3])
        self.canary = None

    def await_canary(self):
        """Waits for a new canary, as the last one has died of the last signal."""
        deadline = time.monotonic() + 2
        while time.monotonic() < deadline:
            for pid in children(self.command):
                if pid != self.canary and name_of(pid) == "sleep":
                    self.canary = pid
                    return

    def got(self):
        return self.out().splitlines()[1:]

    def has_got(self, count):
        eventually(self.got, lambda got: len(got) >= count)

    def finish(self):
        """The command passes signals on in order, so this one comes after any second copy."""
        os.kill(self.command, SIGVTALRM)
        assert self.wait(30) == 0
        return self.got()


def children(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout
    return list(map(int, found.split()))


def name_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()


def send(number, *pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
        time.sleep(0.002)


def lines(*numbers):
    return [str(int(number)) for number in numbers]


@pytest.mark.parametrize("order", [1, -1], ids=["job first", "command first"])
@pytest.mark.parametrize("name", WITH_RECEIPTS)
def test_a_signal_to_both_arrives_once(tmp_path, name, order):
    with Counted(tmp_path, name) as job:
        for count, number in enumerate(NUMBERS, 1):
            send(number, *[job.job, job.command][::order])
            job.has_got(count)
        assert job.finish() == lines(*NUMBERS)


@pytest.mark.parametrize("name", ["signal", "python", *WITHOUT])
@pytest.mark.parametrize("whom", ["group", "each process"])
def test_a_signal_to_all_arrives_once(tmp_path, name, whom):
    with Counted(tmp_path, name) as job:
        for count, number in enumerate(NUMBERS, 1):
            job.await_canary()
            send(number, *([-job.pid] if whom == "group" else [job.pid, *children(job.pid)]))
            job.has_got(count)
        assert job.finish() == lines(*NUMBERS)


def test_timeout_sends_one_signal(tmp_path):
    """It signals the command, and then the group."""
    with Counted(tmp_path, "signal", ["timeout", "--preserve-status", 600]) as job:
        job.await_canary()
        job.terminate()
        job.has_got(1)
        assert job.finish() == lines(SIGTERM)


def test_a_job_that_left_the_group_still_gets_the_groups_signal(tmp_path):
    with Counted(tmp_path, "own group") as job:
        job.await_canary()
        send(SIGTERM, -job.pid)
        job.has_got(1)
        assert job.finish() == lines(SIGTERM)


@pytest.mark.parametrize("name", ["sigaction", "sigwait", *WITHOUT])
def test_each_signal_to_the_command_alone_arrives(tmp_path, name):
    with Counted(tmp_path, name) as job:
        for count in 1, 2:
            job.terminate()
            job.has_got(count)
        send(SIGRTMIN, job.pid, job.pid, job.pid)
        job.has_got(5)
        assert job.finish() == lines(SIGTERM, SIGTERM, *[SIGRTMIN] * 3)


def test_a_second_signal_right_after_a_shared_one_arrives(tmp_path):
    with Counted(tmp_path, "signal") as job:
        send(SIGRTMIN, job.job, job.pid, job.pid, job.job, job.pid)
        job.has_got(3)
        assert job.finish() == lines(*[SIGRTMIN] * 3)


def test_an_old_signal_to_the_job_hides_no_later_one(tmp_path):
    with Counted(tmp_path, "signal") as job:
        send(SIGTERM, job.job)
        job.has_got(1)
        send(SIGHUP, job.pid)
        job.has_got(2)
        job.terminate()
        job.has_got(3)
        assert job.finish() == lines(SIGTERM, SIGHUP, SIGTERM)


def test_a_signal_to_the_commands_name_arrives(tmp_path):
    with Counted(tmp_path, "static") as job:
        job.await_canary()
        subprocess.run(["pkill", "-s", str(job.pid), "-f", "memtrack run"], check=True)
        job.has_got(1)
        assert job.finish() == lines(SIGTERM)


def test_a_queued_signal_keeps_its_value(tmp_path):
    with Counted(tmp_path, "sigaction") as job:
        ctypes.CDLL(None).sigqueue(job.pid, SIGUSR1, ctypes.c_void_p(42))
        job.has_got(1)
        assert job.finish() == [f"{SIGUSR1:d}=42"]


@pytest.mark.parametrize("order", [1, -1], ids=["job first", "command first"])
def test_a_pre_empted_job_saves_and_is_reported(tmp_path, order):
    steps = ["weights=24", "save_at=TERM", "pid=job", "wait=saved"]
    with Background(tmp_path, MEMTRACK, "run", *JOB, *steps) as job:
        pid = int(eventually(lambda: re.search(r"job is (\d+)", job.out()))[1])
        send(SIGTERM, *[pid, job.pid][::order])
        assert job.wait(30) == 0
    assert "peak reserved 24.0 MiB" in job.err() and "At exit" in job.err()


def test_the_report_waits_for_a_rank_that_outlasts_its_launcher(tmp_path):
    rank = shlex.join(map(str, [*JOB, "save_at=TERM", "weights=24", "say=ready", "wait=saved"]))
    with Background(tmp_path, MEMTRACK, "run", "sh", "-c", f"{rank} weights=40; true") as job:
        job.says("ready")
        send(SIGTERM, -job.pid)
        assert job.wait(30) == -SIGTERM
    assert "peak reserved 64.0 MiB" in job.err() and "At exit" in job.err()


def test_a_sweep_spares_the_report(tmp_path):
    """systemd signals until it finds no new process, and the reporter is one."""
    rank = shlex.join(map(str, [*JOB, "catch=TERM", "weights=24", "say=ready", "wait=go"]))
    with Background(tmp_path, MEMTRACK, "run", "sh", "-c", f"{rank}; true") as job:
        job.says("ready")
        send(SIGTERM, -job.pid)
        eventually(lambda: [*map(name_of, children(job.pid))] == ["memtrack"])
        send(SIGTERM, -job.pid)
        (tmp_path / "go").touch()
        assert job.wait(30) == -SIGTERM
    assert "peak reserved 24.0 MiB" in job.err()


def test_a_process_that_runs_on_keeps_its_trace(tmp_path):
    rank = shlex.join(map(str, [*JOB, "weights=24", "say=ready", "wait=go", "weights=40"]))
    command = [MEMTRACK, "run", "sh", "-c", f"{rank} & until [ -e leave ]; do sleep 0.01; done"]
    with Background(tmp_path, *command, env={"TMPDIR": tmp_path}) as job:
        job.says("ready")
        eventually(lambda: list(tmp_path.glob("memtrack-*/*.mtrace")))
        (tmp_path / "leave").touch()
        status = job.wait(30)
        (tmp_path / "go").touch()
    (folder,) = tmp_path.glob("memtrack-*")
    assert status == 0 and f"from {folder}\n" in job.err()
    eventually(
        lambda: subprocess.run([MEMTRACK, "report", folder], capture_output=True, text=True).stdout,
        lambda text: "peak reserved 64.0 MiB" in text,
    )
