"""The cost of a Python stack and of a tensor, beside memray and PyTorch's own recorder.

Each contender is a process that stays alive, and they take short turns, so that all meet the same
noise. A round is the median of several turns.
"""

import os
import select
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.figures import AT_LEAST, AT_MOST, Figure, added, interleave, ratio
from support.harness import BUILD, CACHE, LIBRARY, Runner, device
from support.pytorch import SCRIPTS, counters, python_lines, run_pytorch

SOURCES = Path(__file__).resolve().parent / "python"
PROGRAMS = BUILD / "bench" / "python"
MEMRAY = CACHE / "memray" / "bin" / "python"
BYTES = 777
LAYERS = 17


class Contender:
    """`start(run, orders, answers)` runs a script that calls slices.serve; `job` is its result."""

    def __init__(self, folder, start):
        folder.mkdir()
        pipes = [folder / "orders", folder / "answers"]
        for pipe in pipes:
            os.mkfifo(pipe)
        self.orders, self.answers = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        self.running = ThreadPoolExecutor(1).submit(start, Runner(folder), *pipes)
        self.done = {}

    def time(self, name, count):
        os.write(self.orders, f"{name} {count}\n".encode())
        while not select.select([self.answers], [], [], 1)[0]:
            assert not self.running.done(), self.running.result().stderr
        self.done[name] = self.done.get(name, 0) + count
        return float(os.read(self.answers, 100))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.orders)
        self.job = self.running.result()
        os.close(self.answers)


def take_turns(rounds, turns, **contenders):
    """Returns {name: [each round's median]}, after a round to warm up."""
    results = [interleave(turns, **contenders) for _ in range(rounds + 1)][1:]
    return {name: [statistics.median(each[name]) for each in results] for name in contenders}


def layer_site(rows, padding=20):
    lines = [(f"layer{index}.py", padding + 3) for index in range(LAYERS)]
    (site,) = (row for row in rows if python_lines(row["frames"])[:LAYERS] == lines)
    assert len(python_lines(site["frames"])) == 20
    assert any(frame["module"] for frame in site["frames"])
    return site


def beside_memray(folder, padding):
    def start(*before, preload=()):
        env = {"LD_LIBRARY_PATH": PROGRAMS, "PYTHONDONTWRITEBYTECODE": 1}
        script, library = SOURCES / "frames.py", PROGRAMS / "libpair.so"
        return lambda run, *pipes: run(
            MEMRAY, *before, script, *pipes, library, padding, env=env, preload=preload
        )

    folder.mkdir()
    capture = folder / "memray.bin"
    with ExitStack() as stack:
        bare, ours, peer = (
            stack.enter_context(Contender(folder / name, starter))
            for name, starter in {
                "bare": start(),
                "ours": start(preload=(LIBRARY,)),
                "peer": start("-m", "memray", "run", "-q", "--native", "-o", capture),
            }.items()
        )
        times = take_turns(
            7,
            15,
            device=partial(bare.time, "device", 4000),
            ours=partial(ours.time, "device", 4000),
            host=partial(bare.time, "host", 4000),
            peer=partial(peer.time, "host", 4000),
        )
    row = device(ours.job.report)
    assert ours.job.report["exact"]
    assert (row["reserved"]["peak"], row["calls"]["alloc"]) == (BYTES, ours.done["device"])
    assert layer_site(row["sites"], padding)["count"] == ours.done["device"]
    seen = subprocess.check_output([MEMRAY, SOURCES / "read_memray.py", capture, str(BYTES)])
    count, depth = map(int, seen.split())
    assert count >= peer.done["host"] and depth == LAYERS
    return ratio(
        f"20 Python frames of {padding + 3} lines: memray / us, ns",
        added(times["peer"], times["host"]),
        added(times["ours"], times["device"]),
        AT_LEAST,
        15,
    )


def python_frames(folder):
    """memray's cost grows with the length of the functions, so there are two lengths."""
    for padding in (1, 20):
        yield beside_memray(folder / str(padding), padding)


def start_pytorch(folder, *arguments, preload=()):
    def start(run, *pipes):
        script, env = SOURCES / "tensors.py", {"PYTHONPATH": SCRIPTS}
        return run_pytorch(run, script, *pipes, *arguments, env=env, preload=preload)

    return Contender(folder, start)


def check_tensors(job):
    (printed,) = counters(job)
    row = device(job.report)
    assert job.report["exact"]
    assert row["allocated"]["peak"] == printed["devices"][0]["max_memory_allocated"]
    return row["tensor_sites"]


def tensor(folder):
    with (
        start_pytorch(folder / "bare") as bare,
        start_pytorch(folder / "ours", preload=(LIBRARY,)) as ours,
        start_pytorch(folder / "peer", "history") as peer,
    ):
        contenders = {"bare": bare, "ours": ours, "peer": peer}
        times = take_turns(
            7, 15, **{name: partial(it.time, "tensor", 1000) for name, it in contenders.items()}
        )
    assert layer_site(check_tensors(ours.job))["count"] == ours.done["tensor"]
    yield ratio(
        "a tensor: PyTorch's history / us, ns",
        added(times["peer"], times["bare"]),
        added(times["ours"], times["bare"]),
        AT_LEAST,
        10,
    )


def step(folder):
    """Two like processes differ by a percent or two, so each round has a new pair."""
    percents = []
    for pair in range(3):
        with (
            start_pytorch(folder / f"bare{pair}") as bare,
            start_pytorch(folder / f"ours{pair}", preload=(LIBRARY,)) as ours,
        ):
            turn = {"bare": partial(bare.time, "step", 3), "ours": partial(ours.time, "step", 3)}
            interleave(10, **turn)
            times = interleave(60, **turn)
        sites = check_tensors(ours.job)
        assert any(frame["function"] == "run_steps" for site in sites for frame in site["frames"])
        percents.append(100 * (ratio("", times["ours"], times["bare"], None, None).value - 1))
    name = f"a training step of {statistics.median(times['bare']) / 1e6:.1f} ms: percent more"
    yield Figure(name, statistics.median(percents), AT_MOST, 5, (min(percents), max(percents)))


BENCHMARKS = [python_frames, tensor, step]
