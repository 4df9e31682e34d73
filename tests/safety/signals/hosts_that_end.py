"""Runs the hosts of this folder."""

import resource

import pytest
from support.cases import EXIT_SKIP, headlines
from support.harness import BUILD

HOSTS = BUILD / "safety" / "signals"


def host(run, words, status=0, unharmed=True, **options):
    """`words` is "PROGRAM CASE [ARGUMENT]". No core is written."""
    program, *arguments = words.split()
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    job = (run.unharmed if unharmed else run)(
        HOSTS / program, *arguments, status=None, timeout=60, **options
    )
    if job.status == EXIT_SKIP:
        pytest.skip(job.stdout.strip())
    assert job.status == status, job.stderr
    return job


def check_totals_came(job):
    assert len(headlines(job.stderr)) == 1, job.stderr
    assert "peak reserved 60.0 MiB" in job.stderr


def warnings(job):
    lines = [line for line in job.stderr.splitlines() if line.startswith("memtrack: ")]
    return [line for line in lines if line not in headlines(job.stderr)]
