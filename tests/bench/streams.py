"""Traces of the made-up training loop in stream.c."""

import subprocess

from support.harness import BUILD

PROGRAMS = BUILD / "bench"


def make_traces(folder, kind, events, ranks=1, sites=200):
    """Returns each rank's (events, peak), as the generator counted them."""
    folder.mkdir()
    command = [PROGRAMS / "stream", kind, str(events), folder, str(ranks), str(sites)]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [tuple(map(int, line.split())) for line in lines]
