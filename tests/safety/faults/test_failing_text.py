"""A report on standard error is whole, or says that memory ran out."""

import itertools

import pytest
from support.harness import BUILD, LIBRARY

PROGRAMS = BUILD / "safety" / "faults"


@pytest.mark.simulator
@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from_then_on"])
def test_a_text_that_lacks_something_says_so(run, lasting):
    for number in itertools.count(1, 2):
        plan = f"mmap {number} {10**9 if lasting else number}"
        job = run(
            PROGRAMS / "job",
            "work",
            env={"TEST_FAIL": plan, "MEMTRACK_OUTPUT": None},
            preload=(LIBRARY, PROGRAMS / "inject.so"),
        )
        text = " ".join(job.stderr.split())
        parts = ["peak reserved 60.0 MiB", "20.0 MiB job work", "in scope model", "Pinned host"]
        admits = "out of host memory" in text or "not tracking" in text
        assert admits or all(part in text for part in parts), f"{plan}\n{job.stderr}"
        if not (job.folder / "failed").exists():
            break
    assert number > 1
