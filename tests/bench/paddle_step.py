"""What tracking adds to a small training step of real Paddle on a plug-in device."""

from contextlib import ExitStack
from functools import partial

from bench.figures import AT_MOST, ratio
from bench.python import SOURCES, Contender, take_turns
from integration.vendors.paddle.plugins import plugin_root, wheel_python
from support.harness import LIBRARY, device
from support.pytorch import SCRIPTS

ROUNDS, TURNS, STEPS = 7, 31, 5


def paddle_step(folder):
    env = {
        "CUSTOM_DEVICE_ROOT": plugin_root(folder, "alpha"),
        "PYTHONPATH": SCRIPTS,
        "PYTHONDONTWRITEBYTECODE": 1,
        "OMP_NUM_THREADS": 1,
    }

    def start(preload, run, *pipes):
        return run(wheel_python(), SOURCES / "paddle_steps.py", *pipes, env=env, preload=preload)

    with ExitStack() as stack:
        bare, ours = (
            stack.enter_context(Contender(folder / name, partial(start, preload)))
            for name, preload in (("bare", ()), ("ours", (LIBRARY,)))
        )
        times = take_turns(
            ROUNDS,
            TURNS,
            bare=lambda: bare.time("step", STEPS) / 1000,
            ours=lambda: ours.time("step", STEPS) / 1000,
        )
    assert device(ours.job.report, 0, "alpha")["tensor_sites"] and ours.job.report["exact"]
    yield ratio("a Paddle step, us: times the bare", times["ours"], times["bare"], AT_MOST, 1.03)
