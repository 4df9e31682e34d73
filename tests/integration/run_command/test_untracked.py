"""`memtrack run` warns of a descendant that uses the GPU without the library."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from integration.run_command.live import JOB, MEMTRACK, Background, context_mapping, eventually
from support.harness import SIM

pytestmark = pytest.mark.simulator

PROGRAM = os.path.basename(os.path.realpath(sys.executable))
SPAWN = "import subprocess, sys; subprocess.run(sys.argv[1:], env={})"


def gpu_user(folder, name, *steps):
    mapping = f"map_file={context_mapping(folder)}"
    return [*JOB, "weights=8", mapping, *steps, f"pid={name}", "wait=go"]


def warned(job):
    return re.findall(r"pid (\d+) \((.*)\) uses a GPU without the library", job.err())


def pid_of(job, name):
    return re.search(rf"{name} is (\d+)\.", job.out())[1]


@pytest.mark.parametrize(
    "remover",
    [
        ["env", "-u", "LD_PRELOAD"],
        ["env", "-i", f"LD_LIBRARY_PATH={SIM}"],
        ["env", "LD_PRELOAD=libm.so.6"],
        [sys.executable, "-c", SPAWN, "/usr/bin/env", f"LD_LIBRARY_PATH={SIM}"],
        ["sh", "-c", 'sleep 1; unset LD_PRELOAD; exec "$@"', "sh"],
    ],
    ids=["unset", "emptied", "overwritten", "subprocess", "late exec"],
)
def test_it_is_named_once_without_its_arguments(tmp_path, remover):
    with Background(tmp_path, MEMTRACK, "run", *remover, *gpu_user(tmp_path, "secret")) as job:
        job.says("uses a GPU")
        (tmp_path / "go").touch()
        assert job.wait(30) == 0
    assert warned(job) == [(pid_of(job, "secret"), PROGRAM)]
    assert "secret" not in job.err() and "no process used a device" not in job.err()


def test_nobody_else_is_named(tmp_path):
    """The culprit comes last, so by its warning all the others have been looked at."""
    bare = ["env", "-u", "LD_PRELOAD"]
    commands = [
        gpu_user(tmp_path, "tracked"),
        [*bare, *JOB[:2], "pid=loader", "wait=go"],
        [*bare, *JOB[:2], "wait=now", *gpu_user(tmp_path, "culprit", "fork")[2:]],
    ]
    script = "".join(shlex.join(map(str, command)) + " & " for command in commands) + "wait"
    with (
        Background(tmp_path, *gpu_user(tmp_path, "stranger")) as stranger,
        Background(tmp_path, MEMTRACK, "run", "sh", "-c", script) as job,
    ):
        stranger.says("stranger is")
        job.says("tracked is")
        job.says("loader is")
        (tmp_path / "now").touch()
        job.says("uses a GPU")
        (tmp_path / "go").touch()
        assert job.wait(30) == 0
    assert warned(job) == [(pid_of(job, "culprit"), PROGRAM)]


@pytest.mark.parametrize("report", ["stderr", "off"])
def test_check_does_not_pass_a_job_with_such_a_child(tmp_path, report):
    tracked = shlex.join(map(str, [*JOB, "weights=8"]))
    script = f"{tracked}; env -u LD_PRELOAD " + shlex.join(map(str, gpu_user(tmp_path, "culprit")))
    command = [MEMTRACK, "run", "--output=traces", f"--report={report}", "sh", "-c", script]
    with Background(tmp_path, *command) as job:
        eventually(lambda: len(list(tmp_path.glob("traces/*.mtrace"))) == 2)
        (tmp_path / "go").touch()
        assert job.wait(30) == 0
    assert (job.err() == "") == (report == "off")
    check = [MEMTRACK, "check", "--max-reserved", "1GiB", tmp_path / "traces"]
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode == 1 and pid_of(job, "culprit") in done.stdout
    assert "without the library" in done.stdout
