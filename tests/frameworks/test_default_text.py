"""The default text of real PyTorch jobs: one screen, whose rows are roles with their lines."""

import re

import pytest
from support.harness import BUILD, GiB, MiB, device, named
from support.pytorch import run_pytorch
from support.screen import check_all_said, check_screen, screen_of, table_of
from support.traces import is_summary, trace_of

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

WEIGHTS = 4 * (1024 + 1) * 1024 * 4


def by_name(rows):
    return {words.split()[0]: (size, words) for size, words in reversed(rows)}


def test_a_healthy_job_has_roles_with_lines_and_no_tips(run):
    job = run_pytorch(run, "fill_a_screen.py")
    text = screen_of(job.stderr)
    rows = by_name(check_screen(text))
    assert rows["weights"][0] == pytest.approx(WEIGHTS, rel=0.01)
    assert rows["optimizer"][0] == pytest.approx(2 * WEIGHTS, rel=0.01)
    assert re.fullmatch(r"weights build fill_a_screen.py:\d+", rows["weights"][1])
    assert re.fullmatch(r"optimizer Adam.step fill_a_screen.py:\d+", rows["optimizer"][1])
    assert re.fullmatch(r"activations train \S+ and \d other lines?", rows["activations"][1])
    assert min(size for size, _ in rows.values()) >= MiB
    assert " 512 B   0%" in job.full_text
    assert "To need less" not in text + job.full_text and job.report["advice"] == []

    # A bias's gradient is summed outside any autograd node.
    labels = {site["label"] for site in device(job.report)["tensor_sites"]}
    assert "backward reducing a broadcast gradient" in labels and "backward" not in labels


@pytest.mark.parametrize("bound", [None, "96KiB"], ids=["events", "summary"])
def test_a_job_that_ran_out_has_the_table_of_that_moment(run, bound):
    env = {"SIM_CAPACITY": 2 * GiB, "MEMTRACK_TRACE_MAX": bound}
    job = run_pytorch(run, "fill_a_screen.py", "hoard", env=env, status=1)
    text, steps = screen_of(job.stderr), job.report["process"]["steps"]
    heading = f"memtrack: python fill_a_screen.py ran out of memory on cuda:0 in step {steps + 1},"
    assert text.startswith(heading) and "\n  Cause " in text and "When it ran out" in text
    rows = check_screen(text)
    check_all_said(job.stderr)
    assert rows[0][1].startswith("kept hoard fill_a_screen.py:")
    assert rows[0][0] == pytest.approx((steps + 1) * 48 * MiB, abs=GiB / 20)
    (failure,) = (found for found in job.report["findings"] if found["kind"] == "oom")
    weights = named(failure["live"]["roles"])["weights"]
    assert by_name(rows)["weights"][0] == pytest.approx(weights, rel=0.01)
    assert " build " in by_name(rows)["weights"][1]
    assert job.stderr.count("as nvidia-smi shows it") == 1

    replayed = run(BUILD / "memtrack", "report", job.output, preload=()).stdout
    assert table_of(replayed) == table_of(text)
    assert is_summary(trace_of(job)) == bool(bound)
