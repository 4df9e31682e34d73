"""How long `import memtrack` and `memtrack.start()` take together."""

import compileall

from bench.figures import median
from bench.python import SOURCES
from support.harness import CACHE, Runner
from support.late import module_in
from support.pytorch import ASYNC, EXPANDABLE, counters, run_pytorch

ROUNDS = 3


def late_start(folder):
    run, packages = Runner(folder), module_in(folder)
    compileall.compile_dir(packages, quiet=True)  # as pip does
    (driver,) = (CACHE / "driver13").rglob("libcuda.so.1")

    def figure(label, tensors, target=100, allocator=None, **env):
        options = {"allocator": allocator, "env": {"PYTHONPATH": packages, **env}, "preload": ()}
        jobs = (
            run_pytorch(run, SOURCES / "start_late.py", tensors, **options) for _ in range(ROUNDS)
        )
        return median(f"starting {label}: ms", [counters(job)[0]["ms"] for job in jobs], target)

    yield figure("first", -1)
    yield figure("beside NVIDIA's real libraries", 0, LD_AUDIT=None, LD_LIBRARY_PATH=driver.parent)
    for allocator in None, EXPANDABLE, ASYNC:
        yield figure(f"with 2,000 tensors, {allocator or 'default'}", 2000, allocator=allocator)
    yield figure("with ten times the tensors", 20000, target=1000)
