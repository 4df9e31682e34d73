"""The costs that have a floor and no peer: an event, a start, a look-up and a rest."""

import statistics

from bench.figures import AT_MOST, Figure, added, interleave, ratio
from support.harness import BUILD, LIBRARY, MiB, Runner, device

PROGRAMS = BUILD / "bench" / "events"
ROUNDS = 7


def numbers(job):
    return [float(word) for word in job.stdout.split()]


def median(name, values, target):
    return Figure(name, statistics.median(values), AT_MOST, target, (min(values), max(values)))


def event_costs(run, threads):
    env = {"LD_LIBRARY_PATH": PROGRAMS, "MEMTRACK_STACKS": "off"}

    def untracked(mode):
        return numbers(run(PROGRAMS / "calls", mode, threads, 60, env=env, preload=()))[0]

    def tracked():
        job = run(PROGRAMS / "calls", "driver", threads, 60, env=env)
        cost, pairs = numbers(job)
        row = device(job.report)
        assert job.report["exact"]
        assert (row["calls"]["alloc"], row["calls"]["free"]) == (pairs, pairs)
        assert row["reserved"]["current"] == 0
        assert 512 <= row["reserved"]["peak"] <= 512 * threads
        return cost

    costs = interleave(
        ROUNDS, bare=lambda: untracked("driver"), floor=lambda: untracked("floor"), ours=tracked
    )
    return added(costs["ours"], costs["bare"]), costs["floor"]


def event(folder):
    run = Runner(folder)
    for threads, name in ((1, "an event, stacks off"), (2, "two threads at once")):
        yield ratio(f"{name}: times a clock and a push", *event_costs(run, threads), AT_MOST, 1.5)


def start(folder):
    run, rounds = Runner(folder), []
    for _ in range(ROUNDS):
        job = run(PROGRAMS / "starts", "", PROGRAMS / "empty.so", LIBRARY, preload=())
        assert not job.stderr and not job.output.exists()
        rounds.append(numbers(job))
    bare, empty, ours = zip(*rounds)
    name = "starting a process: times an empty preload"
    yield ratio(name, added(ours, bare), added(empty, bare), AT_MOST, 2)


def lookup(folder):
    run = Runner(folder)
    for name in ("getpid", "cublasCreate_v2"):
        costs = [numbers(run(PROGRAMS / "lookups", name))[0] for _ in range(ROUNDS)]
        yield median(f"dlsym of {name}: ns more", costs, 5)


def idle(folder):
    job = Runner(folder)(PROGRAMS / "idle")
    row = device(job.report)
    assert row["reserved"]["current"] == 2 * MiB and row["used"]
    yield median("an idle job: % of a core", [100 * share for share in numbers(job)], 0.05)


BENCHMARKS = [event, start, lookup, idle]
