"""Children of every kind, and a process that changes what it is."""

from signal import SIGABRT, SIGTERM

import pytest
from safety.signals.hosts_that_end import check_totals_came, host, warnings
from support.cases import PLAIN, Holds, check_consistent
from support.harness import LIBRARY, device

AFTER_TEN_PAIRS = Holds((24, 60), calls=(13, 11, 0))


@pytest.mark.parametrize("way", ["fork", "vfork", "clone", "posix_spawn", "system"])
def test_a_childs_death_is_not_the_parents(run, way):
    job = host(run, f"lineage children {way}", -SIGTERM)
    (report,) = job.reports
    assert report["process"]["end"] == "signal"
    AFTER_TEN_PAIRS.check(device(report))
    check_consistent(report)
    check_totals_came(job)


def test_a_worker_reports_at_its_own_signal(run):
    (report,) = host(run, "lineage signalled_worker").reports
    assert report["process"]["end"] == "signal"
    PLAIN.check(device(report))


@pytest.mark.parametrize("change", ["daemon", "chdir", "unshare"])
def test_the_files_are_where_they_were_asked_for(run, change):
    job = host(run, f"lineage changes {change}", env={"MEMTRACK_OUTPUT": "output"})
    (report,) = job.reports
    AFTER_TEN_PAIRS.check(device(report))
    check_totals_came(job)
    assert warnings(job) == []


@pytest.mark.parametrize("change", ["chroot", "setuid"])
def test_the_totals_come_when_the_folder_is_out_of_reach(run, change):
    job = host(run, f"lineage changes {change}", env={"SIM_BOOKS": None})
    check_totals_came(job)
    assert len(warnings(job)) <= 1


def test_a_child_does_not_need_the_lock_of_atexit(run):
    (report,) = host(run, "held_lock").reports
    assert device(report, 0, "own")["reserved"]["peak"] == 4096


def test_libc_may_be_preloaded_first(run):
    job = host(run, "endings by abort", -SIGABRT, preload=("libc.so.6", LIBRARY))
    assert job.report["process"]["end"] == "signal"
