"""Runs the GPU back end of MindSpore's wheel on the simulator."""

from support.harness import BUILD, CACHE, SIM, require

TOOLKIT = BUILD / "frameworks" / "mindspore"


def run_mindspore(run, script, *arguments, env=None, **options):
    python = require(CACHE / "mindspore" / "bin" / "python", "mindspore")
    variables = {"CUDA_HOME": TOOLKIT, "LD_LIBRARY_PATH": f"{TOOLKIT}/lib:{SIM}", **(env or {})}
    return run(python, script, *arguments, env=variables, **options)
