"""Our own pthread_create and dlopen cause no hang, whatever the host's wrappers of them do."""

import pytest
from support.harness import BUILD, MiB, device

FOLDER = BUILD / "safety" / "loader"

pytestmark = pytest.mark.simulator


def check_counted(job):
    assert (job.report["exact"], device(job.report)["reserved"]["peak"]) == (True, MiB)


@pytest.mark.parametrize("host", ["late_jam", "late_jam-wrapped"])
def test_a_dlopen_that_begins_as_we_start_a_thread(run, host):
    check_counted(run.unharmed(FOLDER / host, timeout=60))


def test_a_wrapper_of_pthread_create_that_needs_the_loaders_lock(run):
    check_counted(run(FOLDER / "wrapped_threads", timeout=60))


def test_a_wrapper_of_dlopen_that_needs_the_loaders_lock(run):
    check_counted(run(FOLDER / "wrapped_dlopen", timeout=60))


@pytest.mark.parametrize("count", [1, 2, 100])
@pytest.mark.parametrize("first", range(6))
@pytest.mark.parametrize("main_leaves", ["BEFORE", "AFTER"])
def test_the_job_ends_with_its_last_thread_whichever_of_ours_is_refused(
    run, main_leaves, first, count
):
    check_counted(run(FOLDER / "scarce_threads", main_leaves, str(first), str(count), timeout=20))


def test_a_start_with_free_locks_reads_no_library_through_the_kernel(run):
    """That slow way is taken if a constructor of ours reads the list before the locks are found."""
    run.unharmed(FOLDER / "sandboxed")
