"""Runs scripts on real JAX, TensorFlow and ONNX Runtime: `job = run_jax(run, "train.py")`."""

import sys

from support.harness import BUILD, CACHE, ON_GPU, ROOT, require

FOLDER = ROOT / "tests" / "frameworks" / "xla"
SCRIPTS = FOLDER / "jobs"
REDIRECT = BUILD / "frameworks" / "xla-stand-ins" / "redirect.so"
JAX_ENVIRONMENTS = {"newest": "jax", "older": "older_jax"}


def simulated(environment, part, **variables):
    interpreter = require(CACHE / environment / "bin" / "python", part)
    assert REDIRECT.exists(), "run `make xla-stand-ins` first"
    return interpreter, {
        "LD_AUDIT": REDIRECT,
        "PYTHONPATH": f"{ROOT}/tools/python:{FOLDER}/startup",
        # The simulator lacks functions that the autotuner and command buffers call.
        "XLA_FLAGS": "--xla_gpu_autotune_level=0 --xla_gpu_enable_command_buffer=",
        **variables,
    }


def simulated_jax(release="newest"):
    """The interpreter that has a release of JAX, and the variables that it needs."""
    return simulated(JAX_ENVIRONMENTS[release], "jax", JAX_SKIP_CUDA_CONSTRAINTS_CHECK=1)


def simulated_tensorflow():
    """The same for TensorFlow and ONNX Runtime."""
    return simulated("tensorflow", "tensorflow")


def run_script(run, installation, script, arguments, devices, env, options):
    interpreter, needed = (sys.executable, {}) if ON_GPU else installation()
    variables = {
        "CUDA_VISIBLE_DEVICES": ",".join(map(str, range(devices))),
        "PYTHONPATH": f"{ROOT}/tools/python",
        "PYTHONDONTWRITEBYTECODE": 1,
        **needed,
        **(env or {}),
    }
    return run(interpreter, SCRIPTS / script, *arguments, env=variables, **options)


def run_jax(run, script, *arguments, release="newest", devices=1, env=None, **options):
    """Runs a script of frameworks/xla/jobs, or another by its full path.

    `run` is the fixture or its `unharmed`, and gets the other options.
    """
    return run_script(run, lambda: simulated_jax(release), script, arguments, devices, env, options)


def run_tensorflow(run, script, *arguments, devices=1, env=None, **options):
    """The same for TensorFlow and ONNX Runtime."""
    return run_script(run, simulated_tensorflow, script, arguments, devices, env, options)


def line_of(script, remark):
    """The file and the line that ends with this comment, as python_lines gives them."""
    lines = (SCRIPTS / script).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"  # {remark}"))
    return str(SCRIPTS / script), number


def sites_of(row, function):
    """The sites whose arrays a jitted function or an operator made."""
    return [site for site in row["tensor_sites"] if site["frames"][0]["function"] == function]
