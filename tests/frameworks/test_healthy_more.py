"""More jobs with nothing wrong, several to a start of PyTorch."""

import re

import pytest
from support.harness import device, named
from support.pytorch import SCRIPTS, counters, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "healthy_more.py"
JOBS = re.findall(r"^@job\ndef (\w+)", SCRIPT.read_text(), re.MULTILINE)
STARTS = 3
# Each keeps more for many rounds before it stops, as a leak would.
MAY_BE_SEARCHED = {"ppo", "maml"}


def faults(report, printed, screen):
    row = device(report)
    peak = row["allocated"]["peak"]
    # The tensors were seen, so there was something to misjudge.
    assert 1 << 30 <= printed["devices"][0]["max_memory_allocated"] <= peak <= 8 << 30
    found = [each["message"] for each in report["findings"] + report["advice"]]
    # No role fits the job's own data.
    unknown = named(row["roles"], "at_peak").get("unknown", 0)
    if unknown >= printed["data"] + 0.05 * peak:
        found.append(f"{unknown} of {peak} bytes have no role")
    if len(screen.splitlines()) > 25:
        found.append(screen)
    return found


@pytest.mark.parametrize("start", range(STARTS))
def test_jobs_of_other_shapes(run, start):
    names = JOBS[start::STARTS]
    job = run_pytorch(run, SCRIPT, *names, env={"CUDA_VISIBLE_DEVICES": 0}, timeout=600)
    lines = counters(job)
    ended = {line["case"]: line["pid"] for line in lines if line.get("failed") is False}
    assert list(ended) == names, job.stderr

    printed = {line["pid"]: line for line in lines if "devices" in line}
    reports = job.reports_by_pid
    texts = re.split(r"^(?=memtrack: .*\(pid )", job.stderr, flags=re.MULTILINE)[1:]
    screens = {int(re.search(r"\(pid (\d+)", text)[1]): text for text in texts}
    found = {name: faults(reports[pid], printed[pid], screens[pid]) for name, pid in ended.items()}
    assert found == {name: [] for name in names}
    searched = {name for name, pid in ended.items() if device(reports[pid])["holders"] is not None}
    assert searched <= MAY_BE_SEARCHED
