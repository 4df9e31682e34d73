"""A real PyTorch job on each of its allocators, in every format, with every real reader."""

import contextlib
import functools
import json
import re

import pytest
from integration.export.perfetto_reader import check_trace, read_back
from integration.export.snapshot_reader import check_totals, check_viewer, snapshot_of
from integration.export.stack_readers import TOTALS, pprof
from integration.export.trace_processor import TraceProcessor
from integration.export.viewers import export, report_of
from integration.web_page.browser import Browser
from support.harness import CACHE, MiB, Runner, require
from support.pytorch import ALLOCATORS, SCRIPTS, run_pytorch
from support.traces import trace_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    run = Runner(tmp_path_factory.mktemp("jobs"))
    return [run_pytorch(run, "train.py", "--steps", 2, allocator=each) for each in ALLOCATORS]


def test_stack_formats(run, jobs):
    for job in jobs:
        (row,) = job.report["devices"]
        for form, total in TOTALS.items():
            assert total(export(run, form, trace_of(job))[0]) == row["allocated"]["peak"]


def test_pprof_ranks_the_jobs_own_lines(run, jobs):
    top = pprof(export(run, "pprof", trace_of(jobs[0]))[0], "-top")
    assert re.search(r"cum%\n.*% +\[LanguageModel.forward train.py:\d+\]\n", top)


def test_perfetto(run, jobs):
    with contextlib.closing(TraceProcessor()) as processor:
        for job in jobs:
            check_trace(functools.partial(read_back, processor, run), trace_of(job), job.report)


def test_pytorchs_viewer(run, jobs, tmp_path):
    with contextlib.closing(Browser(tmp_path)) as browser:
        for job in jobs:
            check_totals(snapshot_of(run, trace_of(job))[0], job.report)
            at_peak = "--at=peak", trace_of(job)  # where tensors are live across mappings
            check_viewer(browser, export(run, "pytorch", *at_peak)[0], report_of(run, *at_peak))


def test_pytorchs_module(run, jobs):
    paths = [export(run, "pytorch", "--at=peak", trace_of(job))[0] for job in jobs]
    python = require(CACHE / "torch/bin/python", "torch")
    reader = run(python, SCRIPTS / "read_snapshots.py", *paths, preload=())
    for result, job in zip(json.loads(reader.stdout), jobs, strict=True):
        (row,) = report_of(run, "--at=peak", trace_of(job))["devices"]
        lines = [line.rsplit(" ", 1) for line in result["folded"].splitlines()]
        active = {stack for stack, _ in lines if ";active_allocated;" in stack}
        assert sum(int(size) for _, size in lines) == row["reserved"]["current"]
        assert (
            sum(int(size) for stack, size in lines if stack in active) == row["allocated"]["peak"]
        )
        assert any("train.py" in stack and ".forward" in stack for stack in active)
        assert f"total_allocated: {row['allocated']['peak'] / MiB:.1f}MiB" in result["stats"]
        assert "= cudaMalloc(" in result["trace"] and all(result["pages"])
