"""Real Paddle on the test plug-ins, held against its own Reserved figures."""

import json

import pytest
from integration.vendors.books import check_books
from integration.vendors.paddle.plugins import plugin_root, wheel_python
from support.harness import MiB, device, named
from support.pytorch import SCRIPTS
from support.traces import check_traces_match_reports

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "use_paddle.py"
LINES = SCRIPT.read_text().splitlines()
SWITCH = "FLAGS_free_idle_chunk=1"


@pytest.fixture
def paddle(run, tmp_path):
    def go(*places, status=0, **env):
        python = wheel_python()
        env["CUSTOM_DEVICE_ROOT"] = plugin_root(tmp_path, *(p.split(":")[0] for p in places))
        job = run(python, SCRIPT, *places, env=env, status=status)
        check_traces_match_reports(job)
        return job

    return go


def checked_row(job, place, backend=None):
    kind, index = place.split(":")
    row = device(job.report, int(index), backend or kind)
    own = json.loads(job.stdout)[place]
    assert {key: row["reserved"][key] for key in own} == own
    assert named(row["owners"]) == {"paddle": own["current"]}
    assert job.report["exact"] and not job.report["findings"]
    for site in row["sites"]:
        inner, *outer = (LINES[f["line"] - 1] for f in site["frames"] if f["file"] == str(SCRIPT))
        assert inner.endswith("# make") and "make(place" in outer[0]
    return row


def test_two_plugins_equal_paddles_figures(paddle):
    job = paddle("alpha:0", "beta:1")
    for place in "alpha:0", "beta:1":
        assert checked_row(job, place)["reserved"]["peak"] > 16 * MiB
        check_books(job, place.split(":")[0])


def test_a_plugin_that_registers_itself(paddle):
    job = paddle("own:0")
    assert checked_row(job, "own:0")["reserved"]["peak"] > 16 * MiB
    check_books(job, "own")


def test_emptying_the_cache_lowers_current(paddle):
    reserved = checked_row(paddle("beta:1", EMPTY_CACHE=1), "beta:1")["reserved"]
    assert reserved["current"] < 4 * MiB < 16 * MiB < reserved["peak"]


def test_over_cuda_the_pool_is_paddles_in_cudas_row(paddle):
    job = paddle("over_cuda:0")
    (row,) = job.report["devices"]
    assert row == checked_row(job, "over_cuda:0", "cuda")
    assert row["calls"] == job.books()["devices"][0]["calls"]


def test_the_pool_is_marked(paddle):
    job = paddle("alpha:0", MEMTRACK_TENSORS="off")
    row = checked_row(job, "alpha:0")
    held = row["reserved"]["peak"]
    assert row["opaque_pools"] == [
        {"name": "paddle", "current": held, "at_peak": held, "switch": SWITCH}
    ]
    assert "paddle, a pool whose contents are not visible" in job.stderr and SWITCH in job.stderr


def test_with_the_switch_reserved_is_the_live_tensors(paddle):
    row = checked_row(paddle("alpha:0", **dict([SWITCH.split("=")])), "alpha:0")
    assert row["reserved"]["current"] == -(-3_000_001 // 512) * 512 + MiB


def test_the_limit_raises_in_paddle(paddle):
    job = paddle("alpha:0", status=1, MEMTRACK_LIMIT="10MiB")
    assert [finding["kind"] for finding in job.report["findings"]] == ["oom"]
    assert (
        "could not get 8.6 MiB on alpha:0 under the limit" in job.report["findings"][0]["message"]
    )
    assert "MEMTRACK_LIMIT allows 10.0 MiB" in job.stderr
