"""The command on a real torchrun job: watched, killed, and reported on."""

import contextlib
import functools
import json
import os
import signal

import pytest
from integration.run_command.live import MEMTRACK, PRELOAD, Background, Terminal, eventually, rows
from support.harness import GiB, MiB
from support.pytorch import SCRIPTS, check_sums, counters, python_lines, pytorch_peak, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "hold.py"


def line_in(function):
    return SCRIPT.read_text().splitlines().index(f"def {function}():") + 2


def bytes_of(row, function, key):
    place = (str(SCRIPT), line_in(function))
    return sum(site[key] for site in row["tensor_sites"] if place in python_lines(site["frames"]))


def screen_for(printed, state):
    """PyTorch's counters, to the one decimal that a screen has."""
    names = ["memory_reserved", "max_memory_reserved", "memory_allocated", "max_memory_allocated"]
    return {
        (str(rank["rank"]), f"cuda:{row['index']}"): [
            state,
            *(
                pytest.approx(row[name], abs=0.051 * (GiB if row[name] >= GiB else MiB))
                for name in names
            ),
        ]
        for rank in printed
        for row in rank["devices"]
    }


@contextlib.contextmanager
def torchrun(folder):
    """Gives the ranks' counters once both wait; at the end it kills the launcher and the ranks."""
    variables = {**PRELOAD, "MEMTRACK_OUTPUT": "traces"}
    printed = []
    with run_pytorch(functools.partial(Background, folder), SCRIPT, ranks=2, env=variables) as job:
        try:
            eventually(job.out, lambda out: out.count('"rank"') == 2 or job.poll(), timeout=120)
            printed = [json.loads(line) for line in job.out().splitlines() if line.startswith('{"')]
            assert len(printed) == 2, job.err()
            yield sorted(printed, key=lambda rank: rank["rank"])
        finally:
            job.send_signal(signal.SIGKILL if printed else signal.SIGTERM)
            job.wait(60)
            for rank in printed:  # each has a session of its own
                os.kill(rank["pid"], signal.SIGKILL)


def test_a_job_is_watched_killed_and_reported_on(run, tmp_path):
    with Terminal(tmp_path) as terminal:
        terminal.enter(MEMTRACK, "top", "traces")
        with torchrun(tmp_path) as printed:
            eventually(terminal.screen, lambda s: rows(s) == screen_for(printed, "running"))
            terminal.press("Down")
            terminal.shows(f"pid {printed[1]['pid']}", "300.0 MiB", f"hold.py:{line_in('keep')}")
        eventually(terminal.screen, lambda s: rows(s) == screen_for(printed, "killed"))

    merged = json.loads(run(MEMTRACK, "report", "--json", tmp_path / "traces", preload=()).stdout)
    reports = sorted(merged["processes"], key=lambda report: report["process"]["rank"])
    assert len(reports) == 2
    for rank, (report, own) in enumerate(zip(reports, printed)):
        (row,), (expected,) = report["devices"], own["devices"]
        process = report["process"]
        assert (process["pid"], process["rank"], process["end"]) == (own["pid"], rank, "killed")
        assert pytorch_peak(row) == expected["max_memory_reserved"]
        assert row["allocated"]["peak"] == expected["max_memory_allocated"]
        assert row["allocated"]["current"] == expected["memory_allocated"]
        assert bytes_of(row, "spike", "at_peak") == (600 + 100 * rank) * MiB
        assert bytes_of(row, "keep", "current") == (200 + 100 * rank) * MiB
        check_sums(row)
    assert f"hold.py:{line_in('spike')}" in run(MEMTRACK, "report", tmp_path / "traces").stdout


def test_run_prints_one_report_for_torchrun(run):
    def launch(*command, **options):
        return run(MEMTRACK, "run", "--", *command, preload=(), **options)

    job = run_pytorch(launch, "train.py", ranks=2)
    merged = run(MEMTRACK, "report", job.output, preload=()).stdout
    assert job.stderr.endswith(merged) and job.stderr.count("memtrack:") == 1
    assert len(counters(job)) == 2
    for rank in counters(job):
        assert str(rank["pid"]) in merged
