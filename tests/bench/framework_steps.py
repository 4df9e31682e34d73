"""What tracking adds to a step of JAX, TensorFlow, Paddle and MindSpore. Kernels take no time on
the simulator, so but for Paddle's a step is only the host's part of a real one."""

from contextlib import ExitStack
from functools import partial

from bench.figures import AT_MOST, ratio
from bench.python import SOURCES, Contender, take_turns
from integration.vendors.paddle.plugins import plugin_root, wheel_python
from support.harness import LIBRARY
from support.mindspore import run_mindspore
from support.pytorch import SCRIPTS
from support.xla import run_jax, run_tensorflow

# Two processes of one program differ by a few hundredths, so each round starts new ones.
ROUNDS, TURNS = 11, 41
VARIANTS = {
    "bare": {"env": {}, "preload": ()},
    "unhooked": {"env": {"MEMTRACK_TENSORS": "off"}, "preload": (LIBRARY,)},
    "ours": {"env": {}, "preload": (LIBRARY,)},
}


def time_round(folder, steps, start):
    """Each variant's step, in microseconds."""
    folder.mkdir()
    with ExitStack() as stack:
        jobs = {
            variant: stack.enter_context(Contender(folder / variant, partial(start, **options)))
            for variant, options in VARIANTS.items()
        }
        turns = {variant: partial(job.time, "step", steps) for variant, job in jobs.items()}
        times = take_turns(1, TURNS, **turns)
    report = jobs["ours"].job.report
    assert report["exact"] and report["devices"][0]["tensor_sites"]
    return [times[variant][0] / 1000 for variant in VARIANTS]


def compare(folder, name, steps, start):
    """`start(run, *pipes, env=, preload=)` runs a script that serves `step`."""
    rounds = (time_round(folder / str(number), steps, start) for number in range(ROUNDS))
    bare, unhooked, ours = zip(*rounds)
    yield ratio(f"a {name} step with the hook, and without: us", ours, unhooked, AT_MOST, 1.03)
    yield ratio(f"a {name} step, tracked and bare: us", ours, bare, AT_MOST, 1.05)


def jax_step(folder):
    def start(run, *pipes, **options):
        return run_jax(run, SOURCES / "jax_steps.py", *pipes, **options)

    yield from compare(folder, "JAX", 20, start)


def tensorflow_step(folder):
    def start(run, *pipes, **options):
        return run_tensorflow(run, SOURCES / "tensorflow_steps.py", *pipes, **options)

    yield from compare(folder, "TensorFlow", 10, start)


def paddle_step(folder):
    needed = {
        "CUSTOM_DEVICE_ROOT": plugin_root(folder, "alpha"),
        "PYTHONPATH": SCRIPTS,
        "PYTHONDONTWRITEBYTECODE": 1,
        "OMP_NUM_THREADS": 1,
    }

    def start(run, *pipes, env, preload):
        script = SOURCES / "paddle_steps.py"
        return run(wheel_python(), script, *pipes, env={**needed, **env}, preload=preload)

    yield from compare(folder, "Paddle", 5, start)


def mindspore_step(folder):
    def start(run, *pipes, env, preload):
        env = {"PYTHONPATH": SCRIPTS, "PYTHONDONTWRITEBYTECODE": 1, **env}
        return run_mindspore(run, SOURCES / "mindspore_steps.py", *pipes, env=env, preload=preload)

    yield from compare(folder, "MindSpore", 100, start)


BENCHMARKS = jax_step, tensorflow_step, paddle_step, mindspore_step
