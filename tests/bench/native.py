"""An allocation and its free under 32 native frames, beside heaptrack on the same stacks."""

import re
import resource
import shutil
import subprocess
import sys
from collections import namedtuple

from bench.figures import AT_LEAST, added, interleave, ratio
from support.harness import BUILD, LIBRARY, Runner, device

PROGRAMS = BUILD / "bench" / "native"
PATHS, FRAMES, UNIT = 1024, 32, 16
UNTIMED = 5 * PATHS  # allocations that warm up, or are kept
ROUNDS = 5

Cost = namedtuple("Cost", "thread cpu")  # nanoseconds: of a pair, and of the whole run


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def timed(run, *command, preload=()):
    before = children_cpu()
    env = {"LD_LIBRARY_PATH": PROGRAMS, "DISPLAY": None, "WAYLAND_DISPLAY": None}
    job = run(*command, env=env, preload=preload)
    return job, Cost(float(re.search("^ns (.*)", job.stdout, re.M)[1]), children_cpu() - before)


def check_kept(blocks):
    """`blocks` has the size and the functions of each block that was kept."""
    assert sorted(size for size, _ in blocks) == [UNIT * (path + 1) for path in range(PATHS)]
    for size, functions in blocks:
        bits = [re.fullmatch(r"one_(\d)", function or "") for function in functions]
        assert sum(1 << int(bit[1]) for bit in bits if bit) == size // UNIT - 1


def untracked(run, *arguments):
    return timed(run, PROGRAMS / "paths", *arguments)[1]


def with_memtrack(run, caches, pairs):
    job, cost = timed(run, PROGRAMS / "paths", "device", caches, pairs, preload=[LIBRARY])
    report = job.report
    row = device(report)
    assert report["exact"]
    assert row["calls"] == {"alloc": pairs + UNTIMED, "free": pairs + UNTIMED - PATHS, "failed": 0}
    assert {len(site["frames"]) for site in row["sites"]} == {FRAMES}
    check_kept([(s["current"], [f["function"] for f in s["frames"]]) for s in row["sites"]])
    return cost


def with_heaptrack(run, caches, pairs):
    job, cost = timed(run, "heaptrack", "-o", "heap", PROGRAMS / "paths", "malloc", caches, pairs)
    folded = job.folder / "folded"
    command = ["heaptrack_print", "--flamegraph-cost-type", "leaked", "-F", folded]
    text = subprocess.check_output([*command, *job.folder.glob("heap.*")], text=True)
    assert int(re.search(r"calls to allocation functions: (\d+)", text)[1]) >= pairs + UNTIMED
    lines = [line for line in folded.read_text().splitlines() if "leaf" in line]
    check_kept([(int(line.split()[-1]), re.findall(r"\w+", line)) for line in lines])
    return cost


def compare(folder, caches, pairs, start_up):
    """Returns what heaptrack and memtrack add to a pair in each round, as a Cost of lists.

    With `start_up`, the CPU of a run of one pair is taken off: loading, symbols and reports.
    """
    if not shutil.which("heaptrack"):
        sys.exit("heaptrack is missing: run scripts/setup peers")
    run = Runner(folder)

    def per_pair(measure, *arguments):
        def contender():
            fixed = measure(run, *arguments, caches, 1).cpu if start_up else 0
            cost = measure(run, *arguments, caches, pairs)
            return Cost(cost.thread, (cost.cpu - fixed) / pairs)

        return contender

    rounds = interleave(
        ROUNDS,
        heap=per_pair(untracked, "malloc"),
        heaptrack=per_pair(with_heaptrack),
        device=per_pair(untracked, "device"),
        memtrack=per_pair(with_memtrack),
    )
    return [
        Cost(*map(added, zip(*rounds[tool]), zip(*rounds[bare])))
        for tool, bare in (("heaptrack", "heap"), ("memtrack", "device"))
    ]


def native_warm(folder):
    peer, ours = compare(folder, "warm", 500_000, start_up=True)
    yield ratio("heaptrack / us, calling thread, ns", peer.thread, ours.thread, AT_LEAST, 10)
    yield ratio("heaptrack / us, CPU of everything, ns", peer.cpu, ours.cpu, AT_LEAST, 5)


def native_cold(folder):
    peer, ours = compare(folder, "cold", 4000, start_up=False)
    yield ratio("heaptrack / us, cold caches, median ns", peer.thread, ours.thread, AT_LEAST, 3)


BENCHMARKS = [native_warm, native_cold]
