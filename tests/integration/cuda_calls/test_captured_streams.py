"""A stream that is being captured is never asked for its context, and its device is still right."""

import pytest
from support.cases import Holds, check_report, run_case
from support.harness import device

pytestmark = pytest.mark.simulator

SETTINGS = [{}, {"MEMTRACK_LIMIT": "1GiB"}, {"MEMTRACK_KERNELS": 16}]


def launched(failed=0):
    return Holds((32, 32), allocated=(4, 8), calls=(2, 1, failed), kinds={"graph": (32, 32)})


CASES = {
    "other_device": [None, launched()],
    "handle_used_again": [None, launched()],
    "forked": [None, launched()],
    "refused": [None, launched(failed=1)],
    "per_thread": [launched()],
    "unseen": [launched()],
}


@pytest.mark.parametrize("settings", SETTINGS, ids=["default", "limit", "kernels"])
@pytest.mark.parametrize("case", CASES)
def test_a_capture_is_left_alone(run, case, settings):
    check_report(run_case(run, f"streams {case}", env=settings), *CASES[case])


@pytest.mark.fills_the_card
def test_a_stream_of_unknown_origin_is_asked_outside_a_capture(run):
    report = run_case(run, "streams unseen_and_not_captured").report
    assert [device(report, index)["calls"]["failed"] for index in (0, 1)] == [0, 1]
