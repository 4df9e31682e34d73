"""Unusual places and states from which real hosts allocate."""

import pytest
from safety.hosts.holder import PROGRAMS
from support.cases import Holds, binutils, check_consistent, check_silent
from support.harness import LIBRARY, device

pytestmark = pytest.mark.simulator

# How many blocks each case allocates and frees, beyond the 41 that all do.
HABITS = {
    "floating_point_traps": 0,
    "floating_point_flags": 0,
    "fibers": 200,
    "alternate_stack": 0,
    "pending_cancellation": 0,
    "thread_destructors": 3,
    "daemon_habits": 1,
    "own_namespace": 1,
}


@pytest.mark.parametrize(("case", "more"), HABITS.items())
def test_habit(run, case, more):
    job = run.unharmed(PROGRAMS / "habits", case)
    Holds((2, 6), calls=(42 + more, 41 + more, 1)).check(device(job.report))
    check_consistent(job.report)


def test_a_program_that_hides_every_device_from_itself(run):
    check_silent(run.unharmed(PROGRAMS / "habits", "hides_devices"))


def test_thread_local_storage_stays_small():
    """It comes out of every thread's stack, and out of glibc's small reserve if we are dlopened."""
    segments = [line.split() for line in binutils("readelf", "-lW", LIBRARY).splitlines()]
    (size,) = (int(words[5], 16) for words in segments if words[:1] == ["TLS"])
    assert size <= 768
