"""How fast `memtrack whatif` replays, and how far it is from second runs."""

import json
import statistics
import subprocess

from bench.figures import AT_LEAST, AT_MOST, Figure
from bench.streams import PROGRAMS, make_traces
from support import second_runs as runs
from support.harness import Runner
from support.pytorch import EXPANDABLE
from support.traces import COMMAND

CHANGES = {
    "allocator": runs.SETTINGS,
    "batch": [0.25, 0.5, 2, 4],
    "bf16": [1],
    "checkpoint": [1],
    "adam8": [1],
    "shard": [2, 8],
}


def whatif(folder):
    """The whole command: it reads the trace, and replays it unchanged and as it was asked."""
    for count in 2_000_000, 20_000_000:
        traces = folder / str(count)
        ((events, peak),) = make_traces(traces, "training", count)
        command = [PROGRAMS / "measure", COMMAND, "whatif", "--json", "--allocator", EXPANDABLE]
        done = [
            subprocess.run([*command, traces], capture_output=True, text=True, check=True)
            for _ in range(3)
        ]
        assert json.loads(done[0].stdout)["devices"][0]["scenarios"][-1]["allocated"] == peak
        cpu, _, kibibytes = min(tuple(map(float, each.stderr.split())) for each in done)
        name = f"whatif, {count:,} events in {kibibytes / 1024:.0f} MiB: million a second"
        yield Figure(name, events / cpu / 1e6, AT_LEAST, 5)


def second_runs(folder):
    run = Runner(folder)
    jobs = runs.list_jobs(run)
    changes = {
        name: [(key, value) for key in CHANGES if key in job["changes"] for value in CHANGES[key]]
        for name, job in jobs.items()
    }
    comparisons = runs.compare(run, runs.record(run, [*jobs]), changes)
    for key in CHANGES:
        tried = [each for each in comparisons if each.key == key]
        errors = [100 * runs.error_of(each) for each in tried if each.row]
        name = f"{key}, {len(errors)} of {len(tried)} given, median {statistics.median(errors):.1f}"
        yield Figure(f"{name}: worst % off", max(errors), AT_MOST, 100 * runs.ERRORS[key])
