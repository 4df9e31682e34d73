"""`memtrack top`, in tmux and without a terminal."""

import os
import signal

import pytest
from integration.run_command.live import (
    JOB,
    MEMTRACK,
    PRELOAD,
    Background,
    Terminal,
    eventually,
    rows,
)
from support.harness import MiB

pytestmark = pytest.mark.simulator


def rank(folder, number, *steps, **variables):
    variables.update(PRELOAD, MEMTRACK_OUTPUT="traces", RANK=number)
    return Background(folder, *JOB, *steps, env=variables)


def state(word, current, peak):
    return [word, current * MiB, peak * MiB, current * MiB, peak * MiB]


def await_rows(terminal, expected):
    wanted = {(str(number), "cuda:0"): row for number, row in expected.items()}
    eventually(terminal.screen, lambda screen: rows(screen) == wanted)


def test_it_follows_a_job_from_before_its_start_to_its_end(tmp_path):
    with Terminal(tmp_path) as terminal:
        terminal.enter(MEMTRACK, "top", "traces")
        terminal.shows("Waiting for the folder")
        with rank(tmp_path, 1, "activations=8", "wait=never") as second:
            await_rows(terminal, {1: state("running", 8, 8)})
            with rank(tmp_path, 0, "weights=24", "wait=go", "weights=40", "free", "wait=end"):
                await_rows(terminal, {0: state("running", 24, 24), 1: state("running", 8, 8)})
                assert "activations" not in terminal.shows("weights", "job.py:")
                terminal.press("Down", "Down")
                assert "weights" not in terminal.shows("activations", f"pid {second.pid}")
                terminal.press("Up")
                terminal.shows("weights")
                (tmp_path / "go").touch()
                await_rows(terminal, {0: state("running", 24, 64), 1: state("running", 8, 8)})
                (tmp_path / "end").touch()
                second.kill()
                second.wait()
                await_rows(terminal, {0: state("exited", 24, 64), 1: state("killed", 8, 8)})
        next((tmp_path / "traces").glob(f"*.{second.pid}.mtrace")).unlink()
        await_rows(terminal, {0: state("exited", 24, 64)})


def test_it_follows_a_trace_into_its_summary(tmp_path):
    steps = ["weights=24", "wait=go", "churn=40000", "weights=16", "wait=never"]
    with Terminal(tmp_path) as terminal, rank(tmp_path, 0, *steps, MEMTRACK_TRACE_MAX="64KiB"):
        terminal.enter(MEMTRACK, "top", "traces")
        await_rows(terminal, {0: state("running", 24, 24)})
        (tmp_path / "go").touch()
        await_rows(terminal, {0: state("running", 40, 40)})
        (trace,) = (tmp_path / "traces").glob("*.mtrace")
        assert trace.stat().st_size < 2 * 40000  # less than a byte for each event


def test_a_small_window_scrolls_and_a_resized_one_is_redrawn(run, tmp_path):
    job = run(
        *JOB,
        *(step for i in range(12) for step in (f"device={i}", "weights=2")),
        env={"SIM_DEVICES": 12},
    )
    with Terminal(tmp_path) as terminal:
        terminal.enter(MEMTRACK, "top", job.output)
        terminal.shows("cuda:0", "cuda:11")
        terminal.tmux("resize-window", "-x", 40, "-y", 10)
        screen = terminal.shows("row 1 of 12")
        assert screen.startswith("memtrack top") and "cuda:11" not in screen
        terminal.press("PageDown", "PageDown", "PageDown")
        assert "cuda:0" not in terminal.shows("row 12 of 12", "cuda:11")
        terminal.tmux("resize-window", "-x", 110, "-y", 30)
        assert len(rows(terminal.shows("cuda:0", "HOST"))) == 12


@pytest.mark.parametrize("way", ["q", "C-c", "C-z", signal.SIGTERM, signal.SIGHUP])
def test_the_terminal_is_restored(tmp_path, way):
    def modes():
        flags = "#{alternate_on} #{cursor_flag} #{wrap_flag}"
        line = terminal.tmux("display", "-p", "#{pane_tty}").strip()
        with os.popen(f"stty -g -F {line}") as stty:
            return terminal.tmux("display", "-p", flags), stty.read()

    with Terminal(tmp_path) as terminal:
        before = modes()
        terminal.enter("sh", "-c", 'echo $$ >pid; exec "$0" top traces', MEMTRACK)
        terminal.shows("q quits")
        assert all(now != then for now, then in zip(modes(), before))
        if isinstance(way, str):
            terminal.press(way)
        else:
            os.kill(int((tmp_path / "pid").read_text()), way)
        eventually(modes, before.__eq__)
        if way == "C-z":
            terminal.enter("fg")
            terminal.shows("q quits")
            terminal.press("q")
            eventually(modes, before.__eq__)


def test_without_a_terminal_it_prints_one_plain_screen(run):
    job = run(*JOB, "weights=24", "device=2", "activations=40", "activations=8", "free")
    screen = run(MEMTRACK, "top", job.output, preload=()).stdout
    assert rows(screen) == {
        ("-", "cuda:0"): state("exited", 24, 24),
        ("-", "cuda:2"): state("exited", 40, 48),
    }
    assert "activations" in screen and "\033" not in screen


def test_once_in_a_terminal(run, tmp_path):
    job = run(*JOB, "weights=24")
    with Terminal(tmp_path) as terminal:
        terminal.enter(MEMTRACK, "top", "--once", job.output, then="; echo status $?")
        assert "q quits" not in terminal.shows("24.0 MiB", "status 0")


def test_a_bad_trace_is_named_and_hides_no_other(run):
    job = run(*JOB, "weights=24")
    (job.output / "\033[2J.mtrace").write_text("not a trace at all, " * 9)
    top = run(MEMTRACK, "top", job.output, preload=(), status=2)
    assert rows(top.stdout) == {("-", "cuda:0"): state("exited", 24, 24)}
    assert "\\x1b[2J.mtrace" in top.stdout and "\033" not in top.stdout + top.stderr
    assert "No such file" in run(MEMTRACK, "top", "absent", preload=(), status=2).stderr
