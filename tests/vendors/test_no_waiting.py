"""No vendor's hooks wait for the loader, whose lock a thread of the host may keep."""

import pytest
from harness import BUILD, LIBRARY, SIM

pytestmark = pytest.mark.simulator
VENDORS = BUILD / "vendors"


def totals(report):
    rows = [(row["backend"], row["index"], row["reserved"]["peak"]) for row in report["devices"]]
    return rows, report["pinned"], report["exact"]


@pytest.mark.parametrize(
    "words",
    [
        "e2e/blocks arrays",
        "e2e/contexts reset",
        "e2e/graphs branches_stay_below_it",
        "e2e/holds own_import",
        "e2e/holds bound",
        "e2e/pools host",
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
    alone = run(BUILD / program, *arguments, env=env)
    preload = (VENDORS / "lock_holder.so", LIBRARY)  # constructors run from the last to the first
    beside = run(BUILD / program, *arguments, env=env, preload=preload, timeout=20)
    assert totals(beside.report) == totals(alone.report)
