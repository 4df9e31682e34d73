"""Taking stacks leaves the host's exceptions, loader and descriptors alone."""

import pytest
from integration.native_stacks.sites import HOST, PROGRAMS, checked_device, functions, site
from support.harness import MiB

HAZARDS = PROGRAMS / "hazards"
ROUTES = 2 * 512  # each thread's stacks: every path, with and without a signal frame


@pytest.mark.parametrize("library_first", [True, False])
def test_a_cxx_plugin_in_a_c_host_unwinds(run, unwinder, library_first):
    """The unwinder is loaded before the plug-in and its C++ runtime, or after."""
    before = ["open", PROGRAMS / "twin-one.so", "signal", "ask", 2] if library_first else []
    job = run.unharmed(
        HOST, *before, "open", PROGRAMS / "cxx.so", "call", "unwind", 2, env=unwinder
    )
    assert job.stdout.splitlines() == [
        "destroyed on throw",
        "caught",
        "destroyed on cancellation",
        "destroyed on pthread_exit",
    ]
    assert checked_device(job)["reserved"]["current"] == (3 + library_first) * 2 * MiB


def test_a_constructor_floods_the_ring_while_others_find_new_sites(run, unwinder):
    env = {**unwinder, "MEMTRACK_RING": "64KiB"}
    row = checked_device(run.unharmed(HAZARDS, "reload", PROGRAMS / "flood.so", env=env))
    freed = 5 * 1500 + 3 * ROUTES
    assert row["calls"] == {"alloc": freed + 3, "free": freed, "failed": 0}
    assert row["reserved"]["current"] == 3 * 2 * MiB


def test_a_constructor_is_first_to_need_the_unwinder(run, unwinder):
    twin = PROGRAMS / "twin-one.so"
    steps = ["open", PROGRAMS / "flood.so", "open", twin, "call", "ask", 2]
    job = run.unharmed(HOST, *steps, env=unwinder)
    assert checked_device(job)["calls"] == {"alloc": 1501, "free": 1500, "failed": 0}


def test_children_forked_during_unwinding_can_load_libraries(run, unwinder):
    job = run.unharmed(HAZARDS, "forks", PROGRAMS / "twin-one.so", env=unwinder)
    assert checked_device(job)["reserved"]["current"] == 0


def test_reused_descriptors_are_untouched(run, unwinder):
    job = run.unharmed(HAZARDS, "descriptors", env=unwinder)
    assert [path.read_text() for path in job.folder.glob("data*")] == ["precious"] * 60
    assert checked_device(job)["calls"] == {"alloc": ROUTES + 2, "free": ROUTES + 1, "failed": 0}
    assert "take_every_route" in functions(site(job, 2), HAZARDS)
    undisturbed = run(PROGRAMS / "frames", "plain")
    kinds = [sorted(path.suffix for path in j.output.iterdir()) for j in (job, undisturbed)]
    assert kinds[0] == kinds[1]


def test_a_thread_that_overtakes_the_start_has_its_own_stack(run):
    found = site(run(HAZARDS, "overtakes"), 2)
    assert (found["owner"], found["frames"][0]["module"]) == ("hazards", str(HAZARDS.resolve()))
