"""The cost of a search for holders, on top of the heap that PyTorch itself brings."""

from functools import partial

from bench.figures import added, interleave, median
from bench.python import SOURCES
from support.harness import Runner, device
from support.pytorch import counters, run_pytorch, total

ROUNDS = 3


def search_once(run, case, count, is_complete):
    job = run_pytorch(run, SOURCES / "heaps.py", case, count)
    (cost,), search = counters(job), device(job.report)["holders_search"]
    assert total(cost["rows"], "bytes") == cost["allocated"]
    assert search["complete"] == is_complete
    if is_complete:
        assert search["objects"] > count
        assert (cost["rows"][0]["path"], cost["rows"][0]["bytes"]) == ("kept", cost["allocated"])
    else:
        assert 0 < search["objects"] < count
    return cost


def search(run, label, seconds, mebibytes, *case):
    costs = [search_once(run, *case) for _ in range(ROUNDS)]
    yield median(f"a search, {label}: seconds", [cost["seconds"] for cost in costs], seconds)
    yield median(f"a search, {label}: MiB more", [cost["added"] for cost in costs], mebibytes)


def find_batch_size(run, setting):
    job = run_pytorch(run, SOURCES / "heaps.py", "failures", 200, env={"MEMTRACK_HOLDERS": setting})
    assert device(job.report)["calls"]["failed"] >= 200
    return counters(job)[0]["seconds"]


def holders(folder):
    run = Runner(folder)
    yield from search(run, "a million more objects", 1, 150, "objects", 10**6, True)
    yield from search(run, "stopped in ten million", 4, 400, "objects", 10**7, False)
    yield from search(run, "100,000 tensors", 1, 150, "tensors", 10**5, True)
    times = interleave(ROUNDS, **{s: partial(find_batch_size, run, s) for s in ("on", "off")})
    yield median("200 caught failures: seconds more", added(times["on"], times["off"]), 3)
