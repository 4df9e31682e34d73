"""Runtimes and tools that own their signals, threads or heap, while they are being tracked."""

import re
import signal
from pathlib import Path

import pytest
from safety.hosts.holder import HOLDER, PROGRAMS, TRACKING, check_tracked, installed
from support.cases import binutils
from support.harness import LIBRARY, require

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SOURCES = Path(__file__).parent

# Whoever installs its handlers second finds the other's.
either_starts_first = pytest.mark.parametrize(
    ("preload", "late"), [(TRACKING, []), ([LIBRARY], [HOLDER])], ids=["we_first", "host_first"]
)


@either_starts_first
@pytest.mark.parametrize(("ending", "status"), [("returns", 0), ("terminated", 143)])
def test_jvm(run, preload, late, ending, status):
    # With -Xcheck:jni it says on standard output if one of its handlers was replaced.
    command = installed("java"), "-Xcheck:jni", "-XX:-UsePerfData", SOURCES / "Host.java"
    job = run.unharmed(*command, ending, *late, preload=preload, status=status)
    assert job.stdout.splitlines() == [f"caught {4 * (10 + 10 + 1)}", "child", "status 7", "hook"]
    check_tracked(job.report)


@either_starts_first
@pytest.mark.parametrize(("ending", "status"), [("returns", 0), ("terminated", -signal.SIGTERM)])
def test_node(run, preload, late, ending, status):
    command = installed("node"), SOURCES / "host.js", ending, *late
    job = run.unharmed(*command, preload=preload, status=status)
    assert job.stdout.splitlines() == ["worker 42", "RuntimeError", "status 7", "SIGHUP"]
    if status == 0:  # otherwise the end is Node's own handler's to make
        check_tracked(job.report)
    else:
        assert list(job.output.glob(f"*.{job.pid}.mtrace"))


def debug(run, preload, *preparations):
    """Gives the job, and what gdb said that does not depend on addresses or thread ids."""
    steps = "break twice", "run", "backtrace", "delete", "print twice(4)", *["continue"] * 3
    options = [word for step in (*preparations, *steps) for word in ("-ex", step)]
    command = installed("gdb"), "-nx", "-batch", *options, PROGRAMS / "debugged"
    job = run(*command, preload=preload, env={"DEBUGINFOD_URLS": None}, status=None)
    said = re.findall(r"#\d.*? (\w+) \(|(\$1 = \d+)|((?:received|with) signal \w+)", job.stdout)
    return job, ["".join(groups) for groups in said]


SESSION = ["twice", "main", "$1 = 8", "received signal SIGSEGV", "with signal SIGSEGV"]


def test_gdb_as_the_host(run):
    job, said = debug(run, TRACKING, "unset environment LD_PRELOAD")
    assert said == debug(run, ())[1] == SESSION
    check_tracked(job.report)


def test_gdb_debugs_a_tracked_program(run):
    """It stops twice for the fatal signal: our handler reports, then lets it come again."""
    job, said = debug(run, (), f"set environment LD_PRELOAD {LIBRARY}")
    # gdb 13 may say "No such process" in place of its last line, when several threads die at once.
    assert said[:5] == [*SESSION[:4], "received signal SIGSEGV"]
    (report,) = job.reports
    check_tracked(report)


@pytest.mark.parametrize("order", [1, -1], ids=["ours_first", "ours_last"])
@pytest.mark.parametrize("options", ["", "background_thread:true,prof:true,lg_prof_sample:10"])
def test_jemalloc(run, order, options):
    found = Path("/usr/lib").glob("*/libjemalloc.so.2")
    preload = [LIBRARY, require(next(found, "/usr/lib/libjemalloc.so.2"), "hosts")][::order]
    env = {"MALLOC_CONF": options}
    job = run.unharmed(PROGRAMS / "allocators", "healthy", preload=preload, env=env)
    assert job.stdout == "status 7\n"
    check_tracked(job.report)


@pytest.mark.parametrize(
    ("case", "finding"),
    [("healthy", None), ("overflow", "heap-buffer-overflow"), ("wild_pointer", "SEGV")],
)
def test_address_sanitizer_finds_what_it_would_have(run, case, finding):
    """Its leak check is on: it stops every thread, ours too, and must blame us for nothing."""
    program = PROGRAMS / "allocators-asan"
    runtime = re.findall(r"libasan\.so[.\d]*", binutils("readelf", "-d", program))
    job = run.unharmed(program, case, preload=[*runtime, LIBRARY], status=1 if finding else 0)
    assert re.findall(r"ERROR: \w+Sanitizer: (\S+)", job.stderr) == ([finding] if finding else [])
    if finding:  # it then leaves by a bare system call
        assert list(job.output.glob(f"*.{job.pid}.mtrace"))
    else:
        check_tracked(job.report)
