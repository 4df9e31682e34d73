"""The jobs that the two timeline formats are tested on, and how they are exported."""

import itertools
import json

from support.harness import BUILD
from support.traces import SAMPLES, trace_of

JOB = BUILD / "integration/report_command/job"
SUMMARY = SAMPLES / "v2-small-summary.mtrace"
# 240,000 events, with a peak of 110 MiB in the middle that lasts for one of them.
LONG = "device 0 weights 10 churn 60000 batch 100 release 0 churn 60000 weights 5"
CASES = [
    (program, case)
    for program, cases in {
        "blocks": "plain arrays managed pinned out_of_memory each_device",
        "contexts": "destroy reset",
        "graphs": "freed_outside auto_free",
        "pools": "reuse_then_trim destroy_deferred",
        "vmm": "references one_unmap_for_three mapped_twice fill_until_refused never_mapped",
    }.items()
    for case in cases.split()
]


def command(run, *words, status=0):
    return run(BUILD / "memtrack", *words, env={"MEMTRACK_OUTPUT": None}, preload=(), status=status)


def export(run, form, *words, status=0):
    """The file, and what was said on standard error."""
    path = run.folder / f"export{run.count}.{form}"
    job = command(run, "export", "--format", form, "-o", path, *words, status=status)
    return path, job.stderr


def report_of(run, *words):
    return json.loads(command(run, "report", "--json", *words).stdout)


def record(run, actions, **env):
    return trace_of(run(JOB, *actions.split(), env=env))


def record_ranks(run):
    """Rank N holds 10 * (N + 1) MiB. They start out of order."""
    for rank in (2, 0, 1):
        actions = f"device 0 weights {10 * (rank + 1)}"
        run(JOB, *actions.split(), env={"RANK": rank, "MEMTRACK_OUTPUT": run.folder / "ranks"})
    return run.folder / "ranks"


def levels(changes):
    sums = list(itertools.accumulate(changes, initial=0))
    return {"current": sums[-1], "peak": max(sums)}


def reported(row, measure):
    return {level: row[measure][level] for level in ("current", "peak")}
