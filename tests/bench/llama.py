"""What tracking adds to a step of llama.cpp's generation. Kernels take no time on the simulator,
so a step is only the host's part of a real one."""

import json
from functools import partial

from bench.figures import AT_MOST, added, interleave, median, ratio
from support.harness import Runner
from support.llama import drive_llama

ROUNDS, STEPS = 21, 900
MOST_ADDED = 30  # microseconds: 3% of a step at a thousand tokens a second


def llama_step(folder):
    run = Runner(folder)

    def step(**options):
        return json.loads(drive_llama(run, "talk", STEPS, **options).stdout)["step_us"]

    times = interleave(
        ROUNDS,
        bare=partial(step, preload=()),
        unhooked=partial(step, env={"MEMTRACK_TENSORS": "off"}),
        tracked=step,
    )
    tracked = times["tracked"]
    name = "llama.cpp's step with roles, and without: us"
    yield ratio(name, tracked, times["unhooked"], AT_MOST, 1.03)
    yield median("llama.cpp's step, tracked: us more", added(tracked, times["bare"]), MOST_ADDED)
