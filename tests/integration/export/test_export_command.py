"""What `memtrack export` does with its arguments and its file, whatever the format."""

import fcntl
import os
import pty
import resource
import shutil
import signal
import subprocess
import time

import pytest
from integration.export.viewers import record
from support.harness import MiB
from support.traces import COMMAND, SAMPLES

TRACE = SAMPLES / "v2-small-events.mtrace"
each_format = pytest.mark.parametrize(
    "form", ["html", "perfetto", "pprof", "pytorch", "folded", "csv"]
)


@pytest.fixture
def export(tmp_path):
    """Runs in a folder of its own, and adds the sample trace unless told otherwise."""

    def call(*words, traces=(TRACE,), status=0, stdout=subprocess.PIPE, **options):
        command = [COMMAND, "export", *words, *traces]
        done = subprocess.run(
            command, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, timeout=60, **options
        )
        done.stderr = done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    return call


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o out T", "choose a --format"),
        ("--format csv T", "name the file to write with -o"),
        ("--format csv --output= T", "name the file to write with -o"),
        ("--format csv -o out", "name a trace"),
        ("--format csv -o T", "name a trace"),
        ("--format csv T -o", "-o needs a value"),
        ("-o --format csv T", "-o needs a value"),
        ("--format csv -output out T", "did you mean '--output'?"),
        ("--format prof -o out T", "did you mean 'pprof'?"),
        ("--format spreadsheet -o out T", "html|perfetto|pprof|pytorch|folded|csv"),
        ("--format= -o out T", "unknown format ''"),
        ("--format csv -o out --at soon T", "'soon' is not a time"),
        ("--format csv -o out --at 1h T", "past the end of this trace"),
        ("--format csv -o out --at 0.01 SUMMARY", "this trace holds a summary"),
        ("--format csv -o out T missing", "missing: No such file"),
        ("--format csv -o out .", "no trace"),
        ("--format csv -o . T", "cannot write .: Is a directory"),
        ("--format csv -o new/ T", "cannot write new/: Is a directory"),
        ("--format csv -o UNDER_A_FILE T", "Not a directory"),
        ("--format csv -o a.mtrace T", "names a trace"),
        ("--format csv -o /dev/fd/99 T", "Bad file descriptor"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(export, tmp_path, words, message):
    paths = {
        "T": TRACE,
        "UNDER_A_FILE": TRACE / "out",
        "SUMMARY": SAMPLES / "v2-small-summary.mtrace",
    }
    done = export(*(paths.get(word, word) for word in words.split()), traces=(), status=2)
    assert message in done.stderr
    assert not done.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words",
    [
        ["--format=CSV", "-o", "out"],
        ["--format", " Csv ", "-oout", "-o=out"],
        ["--output", "out", "--format", "csv"],
        ["--format=csv", "--output=~/out"],
        ["--format=csv", "-o./out"],
        ["--format=csv", "-o", "new/../out"],
    ],
)
def test_ways_to_type_it(export, tmp_path, words):
    export(*words, env={**os.environ, "HOME": str(tmp_path)})
    assert contents(tmp_path) == {"out": export("--format=csv", "-o-").stdout}


@each_format
def test_a_private_file_holds_what_a_pipe_gets(export, tmp_path, form):
    (tmp_path / "out").write_text("older")
    export("--format", form, "-o", "out", umask=0)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600
    for name in ["-", "/dev/stdout"]:
        assert contents(tmp_path) == {"out": export("--format", form, "-o", name).stdout}


@each_format
def test_a_full_disk_is_an_error(export, form):
    with open("/dev/full", "w") as full:
        done = export("--format", form, "-o", "-", stdout=full, status=2)
    assert done.stderr == "memtrack: cannot write to standard output: No space left on device\n"


@each_format
def test_a_failed_write_leaves_the_older_file(export, tmp_path, form):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "out").write_text("older")
    done = export("--format", form, "-o", "out", preexec_fn=limit, status=2)
    assert done.stderr == "memtrack: cannot write out: File too large\n"
    assert contents(tmp_path) == {"out": b"older"}


@each_format
def test_a_damaged_rank_is_named_and_leaves_the_older_file(export, tmp_path, form):
    (tmp_path / "ranks").mkdir()
    damaged = bytearray(TRACE.read_bytes())
    damaged[30] ^= 0xFF
    for name, data in {"a": TRACE.read_bytes(), "b": damaged, "c": TRACE.read_bytes()}.items():
        (tmp_path / f"ranks/{name}.mtrace").write_bytes(data)
    (tmp_path / "out").write_text("older")
    done = export("--format", form, "-o", "out", traces=["ranks"], status=2)
    assert done.stderr.splitlines()[-1].startswith("memtrack: ranks/b.mtrace: damaged")
    assert contents(tmp_path) == {"out": b"older"}


def with_memory(mebibytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (int(mebibytes * MiB),) * 2)


def test_a_long_trace_takes_little_memory(export, run, tmp_path):
    """Every block's lifetimes alone would take more than the limit."""
    trace = record(run, "device 0 churn 600000", MEMTRACK_STACKS="off")
    for form in ["perfetto", "pprof", "pytorch", "folded", "csv"]:
        export("--format", form, "-o", "whole/out", traces=[trace], preexec_fn=with_memory(56))
    older = contents(tmp_path / "whole")
    words = ["--format=pytorch", "-o", "whole/out"]
    done = export(*words, traces=[trace], preexec_fn=with_memory(8), status=2)
    assert "memory" in done.stderr and contents(tmp_path / "whole") == older


@each_format
def test_a_shortage_of_memory_is_not_blamed_on_the_trace(form):
    refusals = 0
    for quarters in range(8, 64):
        command = [COMMAND, "export", f"--format={form}", "-o-", TRACE]
        limit = with_memory(quarters / 4)
        done = subprocess.run(command, capture_output=True, timeout=60, preexec_fn=limit)
        if done.returncode not in (0, 127):  # the latter is the loader's
            assert done.returncode == 2 and b"memory" in done.stderr, (quarters, done.stderr)
            refusals += 1
    assert refusals


def test_a_trace_of_any_name_is_not_overwritten(export, tmp_path):
    shutil.copy(TRACE, tmp_path / "run")
    assert "names a trace" in export("--format=csv", "-o./run", traces=["run"], status=2).stderr
    assert contents(tmp_path) == {"run": TRACE.read_bytes()}


def test_a_trace_cut_short_is_exported_with_a_note(export, tmp_path):
    (tmp_path / "cut").write_bytes(TRACE.read_bytes()[:-3])
    done = export("--format=folded", "-o-", traces=["cut"])
    assert "cut: note: the trace is cut short" in done.stderr
    assert done.stdout == export("--format=folded", "-o-").stdout


@each_format
def test_no_format_hides_that_a_trace_is_cut_short(export, tmp_path, form):
    (tmp_path / "cut").write_bytes(TRACE.read_bytes()[:-3])
    done = export(f"--format={form}", "-o-", traces=["cut"])
    said = done.stdout.decode() if form in ("html", "perfetto") else done.stderr
    assert "the trace is cut short" in said


def test_an_empty_moment_is_pointed_out(export):
    done = export("--format=folded", "-o-", "--at=0")
    assert (done.stdout, done.stderr) == (
        b"",
        "memtrack: note: no device memory was in use at that time\n",
    )


def test_a_descriptor_that_is_not_for_writing(export):
    with TRACE.open() as file:
        assert "Bad file descriptor" in export("--format=csv", "-o-", stdout=file, status=2).stderr


@pytest.mark.parametrize("form", ["pprof", "pytorch"])
def test_a_terminal_gets_no_binary_format(export, form):
    ours, theirs = pty.openpty()
    with open(ours), open(theirs, "w") as terminal:
        assert "is not text" in export("--format", form, "-o-", stdout=terminal, status=2).stderr


def test_a_named_pipe_is_written_and_not_replaced(export, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        export("--format=csv", "-o", "pipe")
        assert pipe.read() == export("--format=csv", "-o-").stdout


def test_an_interruption_leaves_nothing_behind(tmp_path):
    # Its note about the cut trace waits for room in a pipe that is full.
    (tmp_path / "cut").write_bytes(TRACE.read_bytes()[:-3])
    ours, theirs = os.pipe()
    os.write(theirs, bytes(fcntl.fcntl(theirs, fcntl.F_GETPIPE_SZ)))
    command = [COMMAND, "export", "--format=csv", "-o", "out", "cut"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=theirs) as job, open(ours), open(theirs):
        while job.poll() is None and len(os.listdir(tmp_path)) < 2:
            time.sleep(0.01)
        job.terminate()
        assert job.wait(60) == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["cut"]
