"""However a job ends, its status is its own and it has one last report at most."""

import subprocess
import sys
from signal import SIGABRT, SIGINT, SIGKILL, SIGSEGV, SIGTERM, Signals

import pytest
from safety.signals.hosts_that_end import HOSTS, check_totals_came, host
from support import traces
from support.cases import PLAIN, Holds, check_consistent, headlines
from support.harness import LIBRARY, MiB, device

FATAL = [
    "SEGV",
    "BUS",
    "ILL",
    "FPE",
    "ABRT",
    "TERM",
    "INT",
    "HUP",
    "QUIT",
    "XCPU",
    "XFSZ",
    "PIPE",
    "ALRM",
    "USR1",
    "USR2",
]


def check_end(job, holds=PLAIN):
    process = job.report["process"]
    expected = ("signal", -job.status) if job.status < 0 else ("exit", None)
    assert (process["end"], process.get("signal")) == expected
    holds.check(device(job.report))
    check_consistent(job.report)
    check_totals_came(job)
    traces.check_traces_match_reports(job)


@pytest.mark.parametrize("name", FATAL)
def test_each_fatal_signal(run, name):
    number = Signals[f"SIG{name}"]
    job = host(run, f"endings sent {number.value}", -number)
    check_end(job)
    assert f"At SIG{name}" in job.stderr


@pytest.mark.parametrize(
    ("way", "status"),
    [
        ("abort", -SIGABRT),
        ("crash", -SIGSEGV),
        ("_exit", 7),
        ("_Exit", 7),
        ("quick_exit", 7),
        ("early_handler", -SIGTERM),
        ("late_handler", -SIGTERM),
        ("exiting_handler", SIGTERM),
        ("chaining_handler", -SIGSEGV),
        ("alternate_stack", -SIGSEGV),
        ("bad_pointer", -SIGSEGV),
        ("four_crashes", -SIGSEGV),
        ("sigsuspend", -SIGTERM),
    ],
)
def test_each_way_to_end(run, way, status):
    check_end(host(run, f"endings by {way}", status))


def test_a_crash_that_holds_the_loaders_lock(run):
    check_totals_came(host(run, "endings by loader_lock", -SIGSEGV))


def test_with_no_last_word_the_trace_is_readable(run):
    job = host(run, "endings by SIGKILL", -SIGKILL)
    report = traces.read(traces.trace_of(job))
    assert (report["process"]["end"], job.stderr) == ("killed", "")
    PLAIN.check(device(report))


def test_a_signal_as_an_event_wakes_our_thread_loses_nothing(run):
    job = host(run, "woken", -SIGTERM, unharmed=False, env={"MEMTRACK_NVML": "off"})
    assert (job.report["exact"], device(job.report)["reserved"]["current"]) == (True, 0)


def test_a_stack_overflow_keeps_its_status(run):
    assert host(run, "endings by overflow", -SIGSEGV).stderr == ""


def test_handlers_can_be_turned_off(run):
    off = {"MEMTRACK_HANDLERS": "off"}
    job = host(run, "endings by late_handler", -SIGTERM, env=off)
    assert (job.stderr, job.reports) == ("", [])
    check_end(host(run, "endings by _exit", 7, env=off))


@pytest.mark.parametrize(("flag", "handled"), [("on", True), ("off", False)])
def test_the_commands_know_the_end(run, flag, handled):
    job = run(
        *(traces.COMMAND, "run", "--handlers", flag, "--", HOSTS / "endings", "by", "raise"),
        preload=(),
        status=-SIGTERM,
    )
    assert ("At SIGTERM" in job.stderr) == handled
    if handled:
        (trace,) = job.output.glob("*.mtrace")
        command = [traces.COMMAND, "check", "--max-reserved", "1T", trace]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, "a signal ended it" in done.stdout) == (1, True)
        other = traces.trace_of(host(run, "endings by _exit", 7))
        assert "1 ended by a signal" in traces.report_command(trace, other).stdout


@pytest.mark.parametrize("report", ["stderr", "alerts", "report.txt"])
def test_running_out_of_memory_is_told_before_an_abort(run, report):
    job = host(run, "endings out_of_memory_then_abort", -SIGABRT, env={"MEMTRACK_REPORT": report})
    assert job.stderr.count("could not get 16.0 TiB") == 1
    assert [finding["kind"] for finding in job.report["findings"]] == ["oom"]


@pytest.mark.parametrize("ring", ["64KiB", "1MiB"])
@pytest.mark.parametrize(
    ("way", "status"), [("exit", 7), ("signal", -SIGTERM), ("exiting_handler", SIGTERM)]
)
def test_the_end_comes_inside_a_wrapper(run, way, status, ring):
    # The simulator would write its books under a lock that the interrupted thread may hold.
    env = {"MEMTRACK_RING": ring, "SIM_BOOKS": None}
    for _ in range(3):
        job = host(run, f"endings among_threads {way}", status, unharmed=False, env=env)
        check_totals_came(job)
        if job.report["exact"]:
            assert 24 * MiB <= device(job.report)["reserved"]["current"] <= 27 * MiB


def test_an_exit_does_not_hide_a_crash_that_waits_for_its_report(run):
    preload = (LIBRARY, HOSTS / "libhang.so")
    check_totals_came(host(run, "endings crash_beside_exit", -SIGSEGV, preload=preload))


@pytest.mark.parametrize(("cause", "seen"), [("fault", "11 1 0x1234\n"), ("sent", "15 -1 0x2a\n")])
def test_the_last_signal_is_the_original(run, cause, seen):
    job = host(run, f"endings last_signal {cause}")
    assert job.stdout == seen
    check_totals_came(job)


def test_the_host_sees_its_own_dispositions(run):
    check_end(host(run, "endings dispositions"))


@pytest.mark.parametrize("way", ["sigwait", "signalfd"])
def test_a_blocked_signal_is_the_hosts(run, way):
    job = host(run, f"endings waits {way}", env={"MEMTRACK_INTERVAL": "100ms"})
    check_end(job, Holds((24, 60), calls=(1003, 1001, 0)))


@pytest.mark.parametrize(("way", "end"), [("exit", "exit"), ("crash", "signal"), ("abort", None)])
def test_pid_1_ignores_what_it_would_have(run, way, end):
    job = host(run, f"endings as_init {way}")
    if end:
        (report,) = job.reports
        assert (report["process"]["pid"], report["process"]["end"]) == (1, end)
        Holds((25, 60)).check(device(report))
    assert len(headlines(job.stderr)) <= 1


PYTHON = """
import ctypes, faulthandler, os, signal, sys
driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
{before}
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(60 << 20))
print(signal.getsignal(signal.SIGTERM), flush=True)
{after}
"""
TERMINATE = "os.kill(os.getpid(), signal.SIGTERM)"
FRESH_MODULE = (
    "del sys.modules['_signal']; import _signal; print(_signal.getsignal(15), flush=True)"
)


@pytest.mark.parametrize(
    ("before", "after", "number"),
    [
        ("faulthandler.enable()", "ctypes.string_at(8)", SIGSEGV),
        ("", "faulthandler.enable(); os.abort()", SIGABRT),
        ("", f"faulthandler.register(signal.SIGTERM, chain=True); {TERMINATE}", SIGTERM),
        ("", f"signal.signal(15, signal.signal(15, print)); {TERMINATE}", SIGTERM),
        ("", f"{FRESH_MODULE}; {TERMINATE}", SIGTERM),
        ("", "raise KeyboardInterrupt", SIGINT),
    ],
)
def test_python_and_its_handlers(run, before, after, number):
    script = PYTHON.format(before=before, after=after)
    job = run.unharmed(sys.executable, "-c", script, status=-number)
    check_end(job, Holds((60, 60)))
    assert ("most recent call" in job.stderr) == (
        "faulthandler" in before + after or "raise" in after
    )
