"""A fatal signal ends the job, with a report, also where it does not simply reach our handler."""

from signal import SIGTERM

import pytest
from support.harness import BUILD
from support.traces import read, trace_of

pytestmark = pytest.mark.simulator

HOST = BUILD / "integration" / "output" / "endings"


@pytest.mark.parametrize("words", ["stuck", "handle_once early", "handle_once late"])
def test_the_job_dies_and_reports(run, words):
    job = run.unharmed(HOST, *words.split(), status=-SIGTERM, timeout=20)
    assert "peak reserved 60.0 MiB" in job.stderr
    assert read(trace_of(job))["process"]["signal"] == SIGTERM


def test_a_signal_that_a_stuck_thread_has_blocked_goes_on_waiting(run):
    assert run(HOST, "stuck", "blocked").report["process"]["end"] == "exit"
