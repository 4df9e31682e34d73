"""Starting a thread of ours must not leave a gap in which the loader can jam."""

import pytest
from harness import BUILD, MiB, device


@pytest.mark.simulator
def test_a_dlopen_that_begins_as_we_start_a_thread(run):
    report = run.unharmed(BUILD / "safety" / "loader" / "late_jam", timeout=60).report
    assert (report["exact"], device(report)["reserved"]["peak"]) == (True, MiB)
