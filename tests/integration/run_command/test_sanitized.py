"""A program that was built with AddressSanitizer runs, is counted and is still checked."""

import pytest
from integration.run_command.live import MEMTRACK
from safety.hosts.holder import PROGRAMS, check_tracked
from support.harness import LIBRARY

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SANITIZED = PROGRAMS / "allocators-asan"


@pytest.mark.parametrize(
    "words",
    [
        [SANITIZED],
        ["sh", "-c", '"$0" "$1"; exit', SANITIZED],
        ["sh", "-c", 'ASAN_OPTIONS=detect_leaks=1 "$0" "$1"; exit', SANITIZED],
        [PROGRAMS / "allocators-asan-defaults"],
    ],
    ids=["directly", "by a script", "by a script with options", "with its own defaults"],
)
def test_it_is_counted(run, words):
    job = run(MEMTRACK, "run", *words, "healthy", preload=())
    assert job.stdout == "status 7\n" and "peak reserved 6" in job.stderr
    (report,) = job.reports
    check_tracked(report)


def test_a_leak_of_host_memory_does_not_cost_the_report(run):
    job = run.unharmed(SANITIZED, "leak", status=1)
    assert "LeakSanitizer" in job.stderr and job.report["process"]["end"] == "exit"
    check_tracked(job.report)


@pytest.mark.parametrize("case", ["leak", "overflow"])
def test_the_hosts_own_death_callback_is_kept(run, case):
    job = run(SANITIZED, case, preload=[LIBRARY, PROGRAMS / "last_words.so"], status=1)
    assert "last words" in job.stderr


def test_thread_sanitizer_does_not_fail_the_job_over_our_threads(run):
    job = run("setarch", "-R", PROGRAMS / "allocators-tsan", "healthy")
    assert "ThreadSanitizer" not in job.stderr
    check_tracked(job.report)


def test_it_needs_no_command(run):
    check_tracked(run.unharmed(SANITIZED, "healthy", preload=[LIBRARY]).report)


@pytest.mark.parametrize(
    ("case", "finding"), [("overflow", "heap-buffer-overflow"), ("wild_pointer", "SEGV")]
)
def test_its_mistakes_are_found_with_the_users_options(run, case, finding):
    options = {"ASAN_OPTIONS": "exitcode=42"}
    job = run(MEMTRACK, "run", SANITIZED, case, preload=(), env=options, status=42)
    assert f"ERROR: AddressSanitizer: {finding}" in job.stderr
