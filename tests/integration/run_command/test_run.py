"""`memtrack run` and `memtrack lib`."""

import json
import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from integration.run_command.live import JOB, MEMTRACK, Background, Terminal, eventually
from support.harness import LIBRARY, ROOT, MiB, device

SHELL_JOB = shlex.join(map(str, JOB))


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def launch(run, scratch):
    def launch(*words, command=MEMTRACK, env=None, **options):
        variables = {"MEMTRACK_OUTPUT": None, "TMPDIR": scratch, **(env or {})}
        job = run(command, "run", *words, env=variables, **{"preload": (), **options})
        assert not list(scratch.iterdir())
        return job

    return launch


def install(prefix, library_folder="lib"):
    for name, folder in ((MEMTRACK, "bin"), (LIBRARY, library_folder)):
        (prefix / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(name, prefix / folder)
    return prefix / "bin" / "memtrack"


def test_one_process_gets_its_own_report_once_and_leaves_nothing(launch):
    job = launch("--", *JOB, "weights=48", "say=hello")
    assert job.stdout == "hello\n"
    assert job.stderr.count("peak reserved 48.0 MiB") == 1
    assert "weights" in job.stderr
    assert [path.name for path in job.folder.iterdir()] == ["books"]


def test_ranks_get_one_merged_report(launch):
    job = launch("sh", "-c", f"RANK=0 {SHELL_JOB} weights=24 & RANK=1 {SHELL_JOB} weights=40; wait")
    assert "24.0 MiB" in job.stderr and "40.0 MiB" in job.stderr
    assert job.stderr.count("memtrack:") == 1


def test_older_traces_in_the_folder_are_left_out(launch, tmp_path):
    launch("--output", tmp_path / "kept", "--", *JOB, "weights=72")
    job = launch("--output", tmp_path / "kept", "--", *JOB, "weights=24")
    assert "24.0 MiB" in job.stderr and "72.0 MiB" not in job.stderr
    assert len(list((tmp_path / "kept").glob("*.mtrace"))) == 2
    assert "no process used a device" in launch("--output", tmp_path / "kept", "true").stderr


def test_relative_paths_hold_for_a_process_that_starts_elsewhere(launch):
    flags = ["--output=output", "--metrics", "m/%r.prom", "--report", "r/100%%.txt"]
    job = launch(*flags, "--", "sh", "-c", f"mkdir away && cd away && {SHELL_JOB} weights=24")
    assert job.stderr == ""
    assert device(job.reports[0])["reserved"]["peak"] == 24 * MiB
    assert (job.folder / "m" / "0.prom").exists()
    assert "24.0 MiB" in (job.folder / "r" / "100%.txt").read_text()
    assert not list((job.folder / "away").iterdir())


def test_where_the_report_goes(launch, tmp_path):
    taken = tmp_path / "taken.txt"
    taken.write_text("mine")
    assert launch("--report", taken, *JOB, "weights=24").stderr == ""
    assert taken.read_text() == "mine"
    assert "24.0 MiB" in (tmp_path / "taken.1.txt").read_text()
    assert launch("--report", "off", *JOB, "weights=24").stderr == ""
    assert "24.0 MiB" in launch("--report", "/dev/stdout", *JOB, "weights=24").stdout
    job = launch("--report", "rank%r.txt", *JOB, "weights=24", env={"RANK": 3})
    assert "24.0 MiB" in (job.folder / "rank3.txt").read_text()
    job = launch("--report", taken / "below.txt", *JOB, "weights=24")
    assert "cannot write the report" in job.stderr and "24.0 MiB" in job.stderr


def test_every_setting_has_a_flag(launch):
    names = re.findall(r'^    \{"([A-Z_]+)",', (ROOT / "tracker/settings.c").read_text(), re.M)
    assert "TRACE_MAX" in names
    text = launch("--help").stdout
    for name in names:
        assert f"--{name.lower().replace('_', '-')} " in text


def test_a_flag_overrides_its_variable(launch):
    variables = {"MEMTRACK_TRACE_MAX": "1G", "MEMTRACK_DEPTH": 7}
    job = launch("--trace-max", "2 MiB", "env", env=variables)
    assert {"MEMTRACK_TRACE_MAX=2 MiB", "MEMTRACK_DEPTH=7"} <= set(job.stdout.splitlines())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--trace-max", "lots"], "64KiB or more"),
        (["--signal=KILL"], "USR2"),
        (["--metrics", "%q"], "%p"),
        (["--output", "/dev/null/folder"], "Not a directory"),
    ],
)
def test_a_bad_flag_is_refused_before_the_job_starts(launch, flags, cause):
    job = launch(*flags, "--", "echo", "started", status=2)
    assert job.stdout == "" and cause in job.stderr


def test_a_bad_variable_is_named_once_for_all_ranks(launch):
    job = launch("sh", "-c", f"{SHELL_JOB}; {SHELL_JOB}", env={"MEMTRACK_DEPTH": "deep"})
    assert job.stderr.count("MEMTRACK_DEPTH=deep") == 1


def test_an_existing_preload_is_kept(launch):
    job = launch("printenv", "LD_PRELOAD", preload=["libm.so.6"])
    assert job.stdout == f"libm.so.6:{LIBRARY.resolve()}\n"
    assert launch("printenv", "LD_PRELOAD", preload=[LIBRARY]).stdout == f"{LIBRARY}\n"


@pytest.mark.parametrize("name", ["my tools", "a:b", "$LIB"])
@pytest.mark.parametrize("library_folder", ["bin", "lib"])
def test_an_awkward_installation(launch, run, tmp_path, name, library_folder):
    command = install(tmp_path / name, library_folder)
    job = launch("sh", "-c", f"cd / && {SHELL_JOB} weights=24; true", command=command)
    assert "24.0 MiB" in job.stderr and "ld.so" not in job.stderr
    (tmp_path / "link").symlink_to(command)
    printed = run(tmp_path / "link", "lib", preload=())
    assert printed.stdout == f"{tmp_path / name / library_folder / LIBRARY.name}\n"
    assert "LD_PRELOAD may not take" in printed.stderr


def test_a_missing_library(launch, run, tmp_path):
    command = install(tmp_path / "prefix", "elsewhere")
    assert LIBRARY.name in launch("true", command=command, status=2).stderr
    assert run(command, "lib", preload=(), status=2).stdout == ""


def test_the_status_is_the_jobs_own(launch):
    launch("sh", "-c", "exit 41", status=41)
    launch("sh", "-c", "exit 143", status=143)
    launch(*JOB, "weights=24", "die=TERM", status=-signal.SIGTERM)
    launch(*JOB, "weights=24", "die=KILL", status=-signal.SIGKILL)
    assert "needs a command" in launch("--", status=2).stderr


@pytest.mark.parametrize(("program", "status"), [("no-such-program", 127), (__file__, 126)])
def test_a_program_that_cannot_start(launch, program, status):
    (line,) = launch(program, status=status).stderr.splitlines()
    assert program in line


def test_the_job_inherits_signals_as_they_were(run):
    show = ["grep", "^Sig[BI]", "/proc/self/status"]
    deaf = ["env", "--ignore-signal=CHLD,HUP", "--block-signal=USR1"]
    direct = run(*deaf, *show, preload=())
    assert run(*deaf, MEMTRACK, "run", *show, preload=()).stdout == direct.stdout


def test_signals_are_passed_on(tmp_path):
    steps = ["weights=24", "catch=USR1", "catch=HUP", "say=ready", "wait=never"]
    with Background(tmp_path, MEMTRACK, "run", "--", *JOB, *steps) as job:
        job.says("ready")
        for name in ("USR1", "HUP"):
            job.send_signal(signal.Signals["SIG" + name])
            job.says("caught " + name)
        job.terminate()
        assert job.wait(30) == -signal.SIGTERM


def test_killing_the_command_kills_the_job(tmp_path):
    command = [MEMTRACK, "run", "--report=off", "sh", "-c", "echo $$; exec sleep 60"]
    with Background(tmp_path, *command) as job:
        pid = int(eventually(job.out))
        handle = os.open(f"/proc/{pid}/cmdline", os.O_RDONLY)
        job.kill()

    def is_gone():
        try:
            return not os.pread(handle, 99, 0)
        except ProcessLookupError:
            return True

    eventually(is_gone)
    os.close(handle)


def test_the_report_signal_reports_and_spares_a_launcher(tmp_path):
    script = f"{SHELL_JOB} weights=24 say=ready wait=go; true"
    with Background(tmp_path, MEMTRACK, "run", "--signal=USR2", "sh", "-c", script) as job:
        job.says("ready")
        eventually(lambda: job.send_signal(signal.SIGUSR2) or job.err(), lambda e: "24.0 MiB" in e)
        (tmp_path / "go").touch()
        assert job.wait(30) == 0


COUNT_INTERRUPTS = """
import json, os, signal
awaited = {signal.SIGINT, signal.SIGRTMIN}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
os.kill(os.getppid(), signal.SIGSTOP)
print("parent", os.getppid(), "stopped", flush=True)
senders = [signal.sigwaitinfo(awaited).si_pid]
print("interrupted", flush=True)
while (info := signal.sigwaitinfo(awaited)).si_signo == signal.SIGINT:
    senders.append(info.si_pid)
open("senders", "w").write(json.dumps(senders))
"""


@pytest.mark.simulator  # a machine with a GPU may have no tmux
def test_ctrl_c_reaches_the_job_once(tmp_path):
    """The command is held until the job has had the terminal's signal, or two could merge."""
    (tmp_path / "count.py").write_text(COUNT_INTERRUPTS)
    with Terminal(tmp_path) as terminal:
        terminal.enter("set", "+m", then="; trap : INT")
        terminal.enter(MEMTRACK, "run", JOB[0], "count.py")
        parent = int(re.search(r"parent (\d+)", terminal.shows("stopped"))[1])
        eventually(Path(f"/proc/{parent}/stat").read_text, lambda status: ") T " in status)
        terminal.press("C-c")
        terminal.shows("interrupted")
        os.kill(parent, signal.SIGRTMIN)
        os.kill(parent, signal.SIGCONT)
        terminal.shows("no process used a device")
    assert json.loads((tmp_path / "senders").read_text()) == [0]
