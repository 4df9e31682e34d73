"""No vendor's hooks wait for the loader, whose lock a thread of the host may keep."""

import pytest
from support.harness import BUILD, LIBRARY, SIM

pytestmark = pytest.mark.simulator
PROGRAMS = BUILD / "integration"
VENDORS = PROGRAMS / "vendors"


def totals(report):
    rows = [(row["backend"], row["index"], row["reserved"]["peak"]) for row in report["devices"]]
    return rows, report["pinned"], report["exact"]


@pytest.mark.parametrize(
    "words",
    [
        "cuda_calls/blocks arrays",
        "cuda_calls/contexts reset",
        "cuda_calls/graphs branches_stay_below_it",
        "cuda_calls/holds own_import",
        "cuda_calls/holds bound",
        "cuda_calls/pools host",
        "vendors/hip/linked pools",
        "vendors/hip/linked looked_up",
        "vendors/xpu/linked kinds",
        "vendors/ascend/job-old set kinds host_memory",
        "vendors/ascend/job-new set kinds host_memory",
    ],
)
def test_the_totals_are_the_same_while_its_lock_is_held(run, words):
    program, *arguments = words.split()
    env = {"LD_LIBRARY_PATH": f"{VENDORS}/hip:{VENDORS}/xpu:{SIM}"}
    alone = run(PROGRAMS / program, *arguments, env=env)
    preload = (VENDORS / "lock_holder.so", LIBRARY)  # constructors run from the last to the first
    beside = run(PROGRAMS / program, *arguments, env=env, preload=preload, timeout=20)
    assert totals(beside.report) == totals(alone.report)
