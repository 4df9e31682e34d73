"""Another user of a folder can neither read our files nor send them elsewhere."""

import os
import socket
import stat
import subprocess

import pytest
from support.harness import BUILD, LIBRARY, SIM, MiB, device
from support.traces import COMMAND, read

pytestmark = pytest.mark.simulator

PROGRAMS = BUILD / "safety" / "faults"
JOB = PROGRAMS / "job"
IS_ROOT = os.geteuid() == 0
NOBODY = 65534
# Only root can give a link away; anybody else's job is told that it runs as someone else.
AS_STRANGER = () if IS_ROOT else (PROGRAMS / "stranger.so",)
TOTALS = "peak reserved 60.0 MiB"


def give_away(path):
    if IS_ROOT:
        os.lchown(path, NOBODY, NOBODY)


def settings(folder):
    return {
        "MEMTRACK_OUTPUT": folder,
        "MEMTRACK_REPORT": folder / "report.txt",
        "MEMTRACK_METRICS": folder / "metrics.prom",
    }


@pytest.fixture
def shared(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o777)
    return tmp_path / "shared"


@pytest.fixture
def target(tmp_path):
    (tmp_path / "target").mkdir()
    (tmp_path / "target" / "file").write_text("kept")
    yield tmp_path / "target"
    assert {path.name: path.read_text() for path in (tmp_path / "target").iterdir()} == {
        "file": "kept"
    }


@pytest.mark.parametrize("umask", ["0", "022", "0277"])
def test_files_are_private_under_any_umask(run, shared, umask):
    script = f'umask {umask}; unset SIM_BOOKS; exec "$0" work'
    run("sh", "-c", script, JOB, env=settings(shared))
    assert [stat.S_IMODE(path.stat().st_mode) for path in shared.iterdir()] == [0o600] * 4


def test_a_new_folder_is_not_open_to_all(run):
    job = run("sh", "-c", 'umask 0; exec "$0" work', JOB)
    assert not job.output.stat().st_mode & stat.S_IWOTH


@pytest.mark.parametrize(
    "plant", ["ln -s $1/file", "ln -s $1/missing", "ln -sT $1", "ln $1/file", "mkdir"]
)
def test_a_planted_name_is_left_alone(run, shared, target, plant):
    stem = f"memtrack.{socket.gethostname()}.$$"
    names = f"{stem}.json {stem}.mtrace report.txt metrics.prom"
    script = f'for name in {names}; do {plant} $2/$name; done; exec "$0" work'
    job = run("sh", "-c", script, JOB, target, shared, env=settings(shared))
    ours = list(shared.glob("*.1.*"))
    assert len(list(shared.iterdir())) == 8 and job.stderr.count("cannot") == 0
    assert {path.suffix for path in ours} == {".json", ".mtrace", ".txt", ".prom"}


@pytest.mark.parametrize("below", [".", "new/folder"])
def test_a_strangers_link_to_a_folder_is_refused(run, shared, target, below):
    (shared / "link").symlink_to(target)
    give_away(shared / "link")
    job = run(JOB, "work", env=settings(shared / "link" / below), preload=(LIBRARY, *AS_STRANGER))
    assert job.stderr.count("Another user's link") == 1
    assert TOTALS in job.stderr


def test_ones_own_links_are_followed(run, shared):
    (shared / "real").mkdir()
    (shared / "relative").symlink_to(f"../{shared.name}//real/")
    (shared / "absolute").symlink_to(shared / "relative")
    run(JOB, "work", env=settings(shared / "absolute" / "new"))
    assert len(list((shared / "real" / "new").iterdir())) == 4


@pytest.mark.parametrize(
    ("name", "cause"), [("loop/a", "Too many levels"), ("file/", "Not a directory")]
)
def test_a_path_that_names_no_file_gets_its_cause(run, shared, name, cause):
    (shared / "loop").symlink_to("loop")
    (shared / "file").touch()
    job = run(JOB, "work", env={"MEMTRACK_REPORT": f"{shared}/{name}"})
    assert cause in job.stderr and TOTALS in job.stderr


def run_and_meddle(folder, meddle):
    variables = {
        **settings(folder),
        "LD_PRELOAD": " ".join(map(str, (LIBRARY, *AS_STRANGER))),
        "LD_LIBRARY_PATH": SIM,
    }
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([JOB, "pause_midway"], env=variables, text=True, **pipes) as job:
        assert job.stdout.readline() == "waiting\n"
        meddle()
        _, errors = job.communicate("\n", timeout=120)
    assert job.returncode == 0
    return errors


@pytest.mark.parametrize("kind", ["symbolic", "hard", "own file"])
def test_files_swapped_during_the_run_get_nothing(shared, target, kind):
    held = []

    def swap():
        for path in shared.glob("[!.]*"):
            path.unlink()
            if kind == "own file":  # which may well get the same inode number
                held.append(os.open(path, os.O_RDWR | os.O_CREAT))
                give_away(path)
            else:
                (os.symlink if kind == "symbolic" else os.link)(target / "file", path)

    run_and_meddle(shared, swap)
    for descriptor in held:
        with open(descriptor, "rb") as file:
            assert file.read() == b""
    (trace,) = shared.glob("*.mtrace")
    assert device(read(trace))["reserved"]["current"] == 24 * MiB


def test_a_folder_swapped_during_the_run_gets_nothing(shared, target):
    def swap():
        (shared / "out").rename(shared / "old")
        (shared / "out").symlink_to(target)
        give_away(shared / "out")

    assert "Another user's link" in run_and_meddle(shared / "out", swap)


def launch(run, *options, status=0):
    command = ["sh", "-c", 'umask 0; exec "$@"', "sh", COMMAND, "run", *options, JOB, "work"]
    return run(*command, preload=AS_STRANGER, status=status)


@pytest.mark.parametrize("kind", ["symbolic", "hard", "pipe", "link to a pipe"])
def test_the_commands_report_avoids_what_was_planted(run, shared, target, kind):
    name, pipe = shared / "report.txt", shared / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    give_away(pipe)
    plant = os.link if kind in ("hard", "pipe") else os.symlink
    plant(pipe if "pipe" in kind else target / "file", name)
    launch(run, "--report", name)
    with open(reader, "rb") as file:
        assert file.read() == b""
    assert TOTALS in (shared / "report.1.txt").read_text()
    assert stat.S_IMODE((shared / "report.1.txt").stat().st_mode) == 0o600


@pytest.mark.parametrize(("option", "status"), [("--report", 0), ("--output", 2)])
def test_the_command_refuses_a_strangers_link(run, shared, target, option, status):
    (shared / "link").symlink_to(target)
    give_away(shared / "link")
    job = launch(run, option, shared / "link" / "new", status=status)
    assert "Another user's link" in job.stderr
