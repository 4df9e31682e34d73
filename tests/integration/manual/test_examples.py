"""The manual's Python runs, and its C compiles."""

import os
import subprocess
import sys

import pytest
from integration.manual.manual import PAGES, fenced
from support.harness import CACHE, ROOT, MiB, device
from support.late import module_in
from support.pytorch import run_pytorch

pytestmark = pytest.mark.simulator

MARKER_PAGE = ROOT / "docs" / "guide" / "ci.md"
MODULE = ROOT / "tools" / "python"

# What the examples take for granted.
PYTHON_BEFORE = """
import types
import job
job.device(0)
batches = [1, 2, 3]
def model(batch):
    job.activations(batch)
    return types.SimpleNamespace(backward=lambda: job.free(None))
job.weights(64)
"""
C_BEFORE = """
#include "memtrack.h"
extern void *address, *input, *scratch, *result;
extern size_t bytes, input_bytes, scratch_bytes, result_bytes;
"""


def examples(language):
    pages = [page for page in PAGES if page != MARKER_PAGE]
    return [pytest.param(text, id=page.stem) for page in pages for text in fenced(page, language)]


@pytest.mark.parametrize("text", examples("python"))
def test_python_runs(run, text):
    env = {"PYTHONPATH": f"{MODULE}:{ROOT}/tests/integration/run_command"}
    job = run(sys.executable, "-B", "-c", PYTHON_BEFORE + text, env=env)
    if "memtrack.step()" in text:
        assert job.report["process"]["steps"] == 3
        assert "forward" in [scope["name"] for scope in device(job.report)["scopes"]]
        assert job.stdout == f"{(64 + 3) * MiB}\n"
    if "memtrack.measure()" in text:
        assert job.stdout.startswith(f"{(64 + 1) * MiB} cuda:0  peak 65.0 MiB")
    assert job.stderr.count("When most was in use") == 1 + text.count("memtrack.report()")


@pytest.mark.parametrize("text", examples("c"))
def test_c_compiles(text):
    source = f"{C_BEFORE}void example(void)\n{{\n{text}}}\n"
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{ROOT}/shim"]
    subprocess.run(
        [os.environ.get("CC", "cc"), *flags, "-xc", "-"], input=source.encode(), check=True
    )


@pytest.mark.slow
def test_the_marked_test_fails_as_shown(run, tmp_path):
    (example,), (shown,) = fenced(MARKER_PAGE, "python"), fenced(MARKER_PAGE, "")
    test = tmp_path / "test_model.py"
    test.write_text(f"import pytest\nimport torch\n\n\n{example}")
    env = {"PYTHONPATH": f"{module_in(tmp_path)}:{CACHE}/pytest", "MEMTRACK_OUTPUT": None}
    main = CACHE / "pytest" / "pytest" / "__main__.py"
    job = run_pytorch(
        run, main, "-p", "memtrack.pytest_plugin", test, env=env, preload=(), status=1
    )
    assert shown in job.stdout
