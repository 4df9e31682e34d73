"""A small model's step waits for the processor, not the GPU, so it shows our cost in full."""

from statistics import median

from gpu.machine import NotRun, printed, script
from support.harness import LIBRARY

PAIRS, TARGET = 3, 0.05


def step(machine):
    if machine.simulated:
        raise NotRun("`make bench` times the simulator")
    times = {(): [], (LIBRARY,): []}
    for _ in range(PAIRS):
        for preload, found in times.items():
            job = machine.run(*script("with_pytorch", "timed"), preload=preload)
            found.append(printed(job)[0]["step"] * 1000)
    bare, ours = times.values()
    cost = median(ours) / median(bare) - 1
    spreads = (", ".join(f"{time:.2f}" for time in found) for found in (bare, ours))
    return cost < TARGET, "{:+.1%}: {} ms with no preload, {} ms with it".format(cost, *spreads)


ASSUMPTIONS = {"A training step costs under 5% more": step}
