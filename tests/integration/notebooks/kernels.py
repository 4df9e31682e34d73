"""Real kernels, which have PyTorch and a wheel of memtrack that was installed by pip."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

from integration.install.installing import clean_environment, pip
from support.harness import CACHE, ROOT, require
from support.pytorch import simulated

DRIVER = Path(__file__).parent / "drive_kernel.py"
JUPYTERS = "jupyter", "older_jupyter"


def packages_of(environment):
    (folder,) = environment.glob("lib/python3*/site-packages")
    return folder


def install(folder):
    """An environment for each Jupyter. Neither has the checkout on its path."""
    pip(clean_environment(folder / "builder"), "wheel", "-w", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    python = simulated()[0]
    for name in JUPYTERS:
        environment = clean_environment(folder / name, python)
        pip(environment, "install", wheel)
        others = require(CACHE / name / ".installed", "jupyter").parent, python.parents[1]
        lines = "".join(f"{packages_of(other)}\n" for other in others)
        (packages_of(environment) / "others.pth").write_text(lines)


def variables_for(folder, environment, kernel_variables):
    """Those under which Jupyter finds the kernel `test`, and keeps its own files in the folder."""
    (spec := folder / "data/kernels/test").mkdir(parents=True)
    command = [environment / "bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    env = {**simulated()[1], "PYTHONWARNINGS": "ignore", **kernel_variables}
    kernel = {
        "argv": list(map(str, command)),
        "display_name": "Python 3",
        "language": "python",
        "env": {name: str(value) for name, value in env.items() if value is not None},
    }
    (spec / "kernel.json").write_text(json.dumps(kernel))
    return {
        "JUPYTER_DATA_DIR": folder / "data",
        "JUPYTER_CONFIG_DIR": folder / "config",
        "IPYTHONDIR": folder / "ipython",
        "PYTHONPATH": None,
        "PYTEST_CURRENT_TEST": None,  # with which ipykernel would not capture descriptors
    }


@dataclass
class Cell:
    number: int
    status: str
    outputs: list

    @property
    def printed(self):
        return "".join(output["text"] for output in self.outputs if output["kind"] == "stream")

    def shown(self, form="text/plain"):
        return [output["data"][form] for output in self.outputs if "data" in output]

    @property
    def json(self):
        assert self.status == "ok", self.outputs
        return json.loads(self.printed)


def run_cells(run, folder, environment, cells, env=None):
    """`cells` is {name: code}. Gives the job, and {name: Cell}."""
    (file := folder / "cells.json").write_text(
        json.dumps([textwrap.dedent(code).strip() for code in cells.values()])
    )
    variables = variables_for(folder, environment, env or {})
    job = run(environment / "bin/python", DRIVER, file, env=variables, preload=(), timeout=400)
    results = json.loads(job.stdout.splitlines()[-1])
    return job, {
        name: Cell(result["execution_count"], result["status"], result["outputs"])
        for name, result in zip(cells, results)
    }
