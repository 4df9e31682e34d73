"""Our handler stands for the default action, however the host comes by it."""

from signal import SIGTERM

import pytest
from safety.signals.hosts_that_end import HOSTS, check_totals_came, host
from support.traces import COMMAND


@pytest.mark.parametrize("passed", ["details", "number", "restored"])
def test_a_signal_that_is_passed_on_to_ours_ends_the_process(run, passed):
    job = host(run, f"chains to_the_default {passed}", -SIGTERM)
    assert job.stdout == "cleaned up\n"
    check_totals_came(job)


def test_sigset_shows_the_default(run):
    check_totals_came(host(run, "chains old_setters", -SIGTERM))


@pytest.mark.parametrize("when", ["early", "late"])
def test_a_small_alternate_stack(run, when):
    check_totals_came(host(run, f"chains cramped_stack {when}", -SIGTERM))


@pytest.mark.parametrize("case", ["to_a_handler details", "to_a_handler number", "shown"])
def test_under_the_command_handlers_are_as_the_host_set_them(run, case):
    words = [HOSTS / "chains", *case.split()]
    bare = run(*words, preload=())
    assert run(COMMAND, "run", *words, preload=()).stdout == bare.stdout != ""
