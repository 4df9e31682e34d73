"""The calls and types of location that came after CUDA 13.2, and a type that is still to come."""

import pytest
from support.cases import PROGRAMS, Holds, cases, check_report, run_case
from support.harness import GiB, MiB, device

pytestmark = pytest.mark.simulator


def vmm(now, peak, calls):
    return Holds((now, peak), calls=calls, kinds={"vmm": (now, peak)})


def pooled(kind):
    return Holds((32, 32), allocated=(4, 4), calls=(1, 0, 0), kinds={kind: (32, 32)})


@pytest.mark.parametrize("location", ["device", "domain"])
@cases(
    {
        "newest handle": vmm(4, 8, (2, 1, 0)),
        "newest pool": pooled("pool"),
        "newest graph": pooled("graph"),
        "newest multicast": vmm(8, 8, (1, 1, 0)),
        "newest endpoint released": vmm(12, 12, (2, 2, 0)),
        "newest endpoint unbound": vmm(4, 12, (2, 2, 0)),
        "newest endpoint": vmm(0, 12, (2, 2, 0)),
    }
)
def test_memory_is_counted_on_its_device(run, words, expected, location):
    job = run_case(run, words, env={"TEST_LOCATION": location})
    check_report(job, None, expected)
    assert [row["index"] for row in job.report["devices"]] == [0, 1]


@pytest.mark.parametrize("by", ["SIM_CAPACITY", "MEMTRACK_LIMIT"])
def test_a_refusal_in_a_locality_domain_is_its_devices(run, by):
    job = run(PROGRAMS / "newest", "handle_refused", env={"TEST_LOCATION": "domain", by: GiB})
    assert [device(job.report, index)["calls"]["failed"] for index in (0, 1)] == [0, 1]


def test_a_pool_at_an_unknown_type_of_location_is_placed_by_its_first_block(run):
    job = run_case(run, "newest pool", env={"TEST_LOCATION": "future"})
    check_report(job, None, pooled("pool"))


@pytest.mark.parametrize("case", ["handle", "graph"])
def test_an_unknown_type_of_location_is_never_read_as_an_ordinal(run, case):
    report = run_case(run, f"newest {case}", env={"TEST_LOCATION": "future"}).report
    held = {row["index"]: row["allocated"]["current"] for row in report["devices"]}
    assert held == {0: 0, None: 4 * MiB}
    assert not report["exact"] and any("type 99" in note for note in report["notes"])
