"""Tensors inside real MindSpore's pool, held against its own figures."""

import json

import pytest
from support.harness import BUILD, LIBRARY, GiB, MiB, device
from support.mindspore import run_mindspore
from support.pytorch import SCRIPTS
from support.traces import check_traces_match_reports

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "use_mindspore.py"
LINES = SCRIPT.read_text().splitlines()


def run_case(run, case, **options):
    job = run_mindspore(run, SCRIPT, case, **options)
    check_traces_match_reports(job)
    return job


def check_figures(job):
    row, own = device(job.report), json.loads(job.stdout.splitlines()[-1])
    assert {key: row["allocated"][key] for key in own} == own
    assert job.report["exact"] and not row["opaque_pools"]


def line_of(finding):
    return next(LINES[f["line"] - 1] for f in finding["frames"] if f["file"] == str(SCRIPT))


def test_a_loop_equals_mindspores_figures(run):
    job = run_case(run, "generate")
    check_figures(job)
    assert not job.report["findings"]
    assert "mindspore, tensors" in job.stderr and "launch_blocking()" in job.stderr


def test_a_leak_has_its_line(run):
    job = run_case(run, "leak")
    check_figures(job)
    (finding,) = job.report["findings"]
    assert finding["kind"] == "growth" and line_of(finding).endswith("# step")
    assert finding["bytes"] == pytest.approx(200 * MiB, rel=0.02)
    assert "launch_blocking()" not in job.stderr


def test_a_failure_that_the_driver_never_hears_of(run):
    job = run_case(run, "fail")
    check_figures(job)
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["cause"]) == ("oom", "size")
    assert finding["bytes"] == 64 * GiB + 512  # it pads each request
    assert line_of(finding).endswith("# fail") and job.stdout.startswith("raised")


def test_tensors_in_a_row_are_freed_in_parts(run):
    preload = LIBRARY, BUILD / "frameworks" / "libfind_pool.so"
    check_figures(run_case(run, "take_rows", preload=preload))


@pytest.mark.parametrize(
    ("case", "env"), [("generate", {"MEMTRACK_TENSORS": "off"}), ("start_with_blocks", {})]
)
def test_a_pool_that_is_not_seen_into_is_marked(run, case, env):
    row = device(run_case(run, case, env=env).report)
    assert [pool["name"] for pool in row["opaque_pools"]] == ["mindspore"]
    assert row["allocated"]["peak"] == row["reserved"]["peak"]
