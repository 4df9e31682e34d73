"""Runs the shell blocks of the manual on the simulator, each in a folder of its own.

A block finds `train.py`, `build/`, and the traces that it reads without having made them.
"""

import os
import pickle
import re
import shutil
import sys
from pathlib import Path

import pytest
from integration.manual.manual import PAGES, shell_blocks
from support.harness import BUILD, CACHE, ROOT, Runner, require
from support.pytorch import SCRIPTS
from support.snapshots import IN_LAYER, busy, growing_history

pytestmark = pytest.mark.simulator

HERE = Path(__file__).resolve().parent
BLOCKS = [block for page in PAGES for block in shell_blocks(page)]

# Every command, and every stage of a pipe, must match RUN, DOWNLOADED or NOT_RUN.
ASSIGNMENTS = r"(\w+=(\$\(.*?\)|\S)+ )*"
RUN = r"((build/)?memtrack|python3? train\.py|\./program|srun|mpirun|export)\b"
DOWNLOADED = {  # what the command needs, and the part of scripts/setup that has it
    r"(go tool )?pprof ": ("pprof/pprof", "readers"),
    r"perl .*flamegraph\.pl ": ("flamegraph/flamegraph.pl", "readers"),
    r"~/\.cache/memtrack/torch/": ("torch/bin/python", "torch"),
}
NOT_RUN = {
    r"make( demo| check| sim)?$": "it builds and runs these tests; .ci/run does so",
    r"(sudo )?(make (un)?install|ldconfig)|(python3? -m )?pip ": "the tests of installing do so",
    r"scripts/gpu-check": "tests/gpu/test_gpu_check.py runs it",
    r"docker run ": "it needs a container engine and a GPU",
}

HEALTHY = "device={rank} weights=64 activations={batch} free free"
RANKS = "2 processes, 2 ranks"
# For a section: the job, and what the output must hold. The simulator's context takes 400 MiB.
STORIES = {
    "why-does-nvidia-smi-show-more-than-pytorch": (
        HEALTHY,
        ["When most was in use", "496.0 MiB  used", "400.0 MiB    context and kernels"],
    ),
    "what-was-live-when-i-ran-out-of-memory": (
        "device=0 weights=64 refused free",
        ["ran out of memory on cuda:0", "refused (job.py", "When it ran out", "  weights  job.py"],
    ),
    "what-do-nccl-cublas-the-context-and-graphs-take": (HEALTHY, ["400.0 MiB): device"]),
    "what-keeps-growing": (
        "device=0" + " weights=4 churn=10" * 100 + " free" * 100,
        ["growth  weights", "400.0 MiB"],
    ),
    "torchrun": (
        "device=0 " + HEALTHY,
        [
            RANKS,
            "Heaviest: rank 1",
            "96.0 MiB over the median",
            "rank 1 holds a context on rank 0's GPU",
        ],
    ),
    "what-was-the-faulting-kernel-given": (
        f"{BUILD}/integration/kernel_launches/kernels freed",
        ["use_after_free", "scale_kernel", "Last launches"],
    ),
    "pprof": (HEALTHY, ["96MB total", "weights"]),
    "slurm": (HEALTHY, [RANKS]),
    "mpi": (HEALTHY, [RANKS]),
}


def matching(patterns, stage):
    return [pattern for pattern in patterns if re.match(f"{ASSIGNMENTS}(?:{pattern})", stage)]


def stages(*blocks):
    return [stage for b in blocks for command in b.commands for stage in command.split(" | ")]


def downloads(block):
    return [DOWNLOADED[found] for stage in stages(block) for found in matching(DOWNLOADED, stage)]


def runnable(command):
    """The command up to its first stage that is not run."""
    parts = command.split(" | ")
    for index, stage in enumerate(parts):
        if not matching([RUN, *DOWNLOADED], stage):
            return " | ".join(parts[:index]) + " > piped" if index else None
    return command


def script_of(block):
    script = "\n".join(filter(None, map(runnable, block.commands)))
    return script.replace("~/.cache/memtrack", f"'{CACHE}'")


def case(block):
    marks = [pytest.mark.slow] if downloads(block) else []
    return pytest.param(block, id=f"{block.page.stem}-{block.section}", marks=marks)


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    python, pprof = f"exec '{sys.executable}'", f"exec '{CACHE}/pprof/pprof'"
    programs = {"python": python, "python3": python, "pprof": pprof, "go": f"shift 2; {pprof}"}
    for name in ("torchrun", "srun", "mpirun"):
        programs[name] = f"{python} '{HERE}/launcher.py' {name}"
    for name, start in programs.items():
        (folder / name).write_text(f'#!/bin/sh\n{start} "$@"\n')
        (folder / name).chmod(0o755)
    return {
        "PATH": f"{folder}:{BUILD}:{os.environ['PATH']}",
        "PYTHONDONTWRITEBYTECODE": 1,
        "PYTHONPATH": SCRIPTS / "startup",
        "SLURM_JOB_ID": 7,
        "STORY": HEALTHY,
    }


@pytest.fixture(scope="module")
def trace(tmp_path_factory, variables):
    run = Runner(tmp_path_factory.mktemp("trace"))
    job = run("python", HERE / "train.py", env={**variables, "RANK": 0})
    (path,) = job.output.glob("*.mtrace")
    return path


def furnish(folder, script, trace):
    folder.mkdir()
    (folder / "build").symlink_to(BUILD)
    (folder / "tests").symlink_to(ROOT / "tests")
    (folder / "flamegraph.pl").symlink_to(CACHE / "flamegraph" / "flamegraph.pl")
    (folder / "train.py").symlink_to(HERE / "train.py")
    (folder / "program").symlink_to(BUILD / "demo" / "train")
    made = re.findall(r'(?:run .*--output[ =]|MEMTRACK_OUTPUT="?(?:\$PWD/)?)(\w+)', script)
    folders = {"traces", "before", "after"} - set(made)
    for path in [*(f"{name}/a.mtrace" for name in folders), *re.findall(r"\S+\.mtrace", script)]:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(trace, folder / path.replace("*", "a"))
    if "whatif" in script:  # it needs PyTorch's tensors
        history, segments = growing_history(frames=IN_LAYER)
        snapshot = {"segments": segments, "device_traces": [history]}
        (folder / "traces" / "a.mtrace").write_bytes(pickle.dumps(snapshot))
    for name in re.findall(r"(?<!-o) (\w+\.pickle)", script):
        (folder / name).write_bytes(pickle.dumps(busy()))


@pytest.mark.parametrize("block", [case(block) for block in BLOCKS if script_of(block)])
def test_a_block_runs(block, run, tmp_path, variables, trace):
    for path, part in downloads(block):
        require(CACHE / path, part)
    script = script_of(block)
    story, expected = STORIES.get(block.section, (HEALTHY, []))
    folder = tmp_path / "reader"
    furnish(folder, script, trace)
    env = {**variables, "STORY": story, "MEMTRACK_OUTPUT": None}
    shell = ("bash", "-euo", "pipefail", "-c", f"cd '{folder}'\n{script}")
    job = run(*shell, env=env, preload=())
    output = job.stdout + job.stderr
    if re.search(r"train\.py|\./program", script):
        expected = ["cuda:0", *expected]  # a preload that failed would not change the status
    assert [text for text in expected if text not in output] == [], output
    for name in re.findall(r"(?: -o| >) ([\w.]+)", script):
        assert (folder / name).stat().st_size, name


def test_every_command_is_run_or_excused():
    known = [RUN, *DOWNLOADED, *NOT_RUN]
    assert [stage for stage in stages(*BLOCKS) if not matching(known, stage)] == []


def test_no_story_or_excuse_has_outlived_its_block():
    assert set(STORIES) <= {block.section for block in BLOCKS if script_of(block)}
    used = {found for stage in stages(*BLOCKS) for found in matching(NOT_RUN, stage)}
    assert used == set(NOT_RUN)
