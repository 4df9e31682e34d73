"""What only scripts/variant runs: the unit tests, and that each variant is what it claims to be."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support.cases import PLAIN, PROGRAMS, binutils, check_report
from support.harness import BUILD, LIBRARY, ROOT, SIM, VARIANT
from support.variants import take_reports

SUITES = sorted(path.stem.removeprefix("test_") for path in ROOT.glob("tests/unit/test_*.c"))
THREADED_SUITES = ["intern", "reporter", "ring"]


@pytest.mark.variant("aarch64", "san")
@pytest.mark.parametrize("suite", THREADED_SUITES if "tsan" in VARIANT else SUITES)
def test_unit_suite(suite):
    command = os.environ["TEST_UNIT"].split()
    env = {**os.environ, "CK_RUN_SUITE": suite}
    if not os.environ.get("TEST_WIDE"):
        env["UNIT_ROUNDS"] = "1"
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.variant("san")
@pytest.mark.parametrize("fault", ["thread"] if "tsan" in VARIANT else ["address", "undefined"])
def test_a_planted_fault_is_caught_whatever_the_status(run, sanitizer_logs, fault):
    preload = LIBRARY, BUILD / "planted.so"
    try:
        run(PROGRAMS / "blocks", "plain", preload=preload, env={"PLANTED": fault}, status=None)
        found = take_reports(sanitizer_logs)
    except AssertionError as failure:
        found = str(failure)
    words = {"thread": "data race", "address": "buffer-overflow", "undefined": "integer overflow"}
    assert words[fault] in found


@pytest.mark.variant("aarch64")
def test_unwinding_opens_no_files(run):
    def opened(pairs):
        env = {"QEMU_STRACE": 1, "MEMTRACK_OUTPUT": None}
        return run(PROGRAMS / "concurrency", "flood", pairs, env=env).stderr.count("/libc.so.6")

    assert opened(50) == opened(0) > 0


@pytest.mark.variant("glibc2.28")
class TestOldGlibc:
    @pytest.mark.parametrize("binary", [LIBRARY, BUILD / "memtrack"], ids=["library", "command"])
    def test_imports(self, binary):
        versions = set(re.findall(r"GLIBC_([\w.]+)", binutils("readelf", "-V", binary)))
        assert "PRIVATE" not in versions
        assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 28)
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", binutils("readelf", "-d", binary))
        assert set(needed) == {"libc.so.6", "libdl.so.2", "libpthread.so.0"}

    def test_the_jobs_run_on_it(self, run):
        loaded = run(PROGRAMS / "blocks", "plain", env={"LD_DEBUG": "libs"}).stderr
        (libc,) = set(re.findall(r"calling init: (.*/libc\.so\.6)", loaded))
        assert Path(libc).resolve().name == "libc-2.28.so"

    @pytest.mark.parametrize("built_on", ["old", "new"])
    def test_its_hosts_run_on_this_machines_glibc(self, run, built_on):
        folder = BUILD if built_on == "old" else Path(os.environ["TEST_PLAIN_BUILD"])
        options = {"preload": [folder / LIBRARY.name], "env": {"LD_LIBRARY_PATH": SIM}}
        # `env` starts them, so the harness does not put the old loader in front.
        for program in "blocks", "runtime-12", "runtime-static":
            check_report(run("env", PROGRAMS / program, "plain", **options), PLAIN)
        assert run("env", PROGRAMS / "next-ab", **options).stdout == "B\n" * 8
