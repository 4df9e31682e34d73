"""The dynamic loader must behave as it does without the library."""

import re
import sys
from pathlib import Path

import pytest
from support.cases import (
    PLAIN,
    PROGRAMS,
    Holds,
    binutils,
    check_consistent,
    check_report,
    check_silent,
    run_case,
    run_unharmed,
)
from support.harness import BUILD, LIBRARY, SIM, device, require

UNOPTIMISED = BUILD / "O0" / "libmemtrack.so"

both_orders = pytest.mark.parametrize("ours_first", [True, False], ids=["ours_first", "ours_last"])


def beside(other, ours_first, library=LIBRARY):
    return (library, other) if ours_first else (other, library)


@pytest.mark.parametrize("library", [LIBRARY, UNOPTIMISED], ids=["optimised", "O0"])
class TestNextDefinition:
    @pytest.mark.parametrize(("program", "answer"), [("next-ab", "B"), ("next-a", "nobody")])
    def test_from_a_linked_library(self, run, library, program, answer):
        job = run(PROGRAMS / program, preload=[library])
        assert (job.stdout, job.stderr) == (f"{answer}\n" * 8, "")

    @both_orders
    @pytest.mark.parametrize(("program", "answer"), [("next-b", "B"), ("next-a", "nobody")])
    def test_from_a_second_preload(self, run, library, program, answer, ours_first):
        preload = beside(PROGRAMS / "libnext_a.so", ours_first, library)
        job = run(PROGRAMS / program, preload=preload)
        assert (job.stdout, job.stderr) == (f"{answer}\n" * 8, "")


def test_unoptimised_library_counts(run):
    check_report(run(PROGRAMS / "runtime-12", "plain", preload=[UNOPTIMISED]), PLAIN)


def test_dlerror_after_each_look_up(run):
    lines = run_case(run, "lookups errors").stdout.splitlines()
    assert "cuMemAlloc_v2: found, no error" in lines
    assert any("undefined symbol: no_such_symbol" in line for line in lines)


@pytest.mark.simulator  # a real driver makes look-ups of its own, which clear the error
def test_pending_dlerror_survives_the_first_event(run):
    assert "no_such_symbol" in run_case(run, "blocks keeps_dlerror").stdout


def test_library_opens_a_sibling_through_its_run_path(run):
    job = run_unharmed(run, PROGRAMS / "lookups", "from_plugin", PROGRAMS / "libopener.so")
    assert job.stdout == "B\n"


@both_orders
def test_preload_that_replaces_cuda_malloc(run, ours_first):
    job = run_case(run, "runtime-12 plain", preload=beside(PROGRAMS / "libsaver.so", ours_first))
    assert (job.stdout.count("replaced cudaMalloc"), job.stdout.count("replaced cudaFree")) == (
        3,
        1,
    )
    check_report(job, Holds((24, 60), calls=(3, 1, 0), kinds={"vmm": (24, 60)}))


@both_orders
@pytest.mark.parametrize(
    ("program", "function"), [("blocks", "cuMemAlloc_v2"), ("runtime-12", "cudaMalloc")]
)
def test_preload_that_forwards(run, program, function, ours_first):
    preload = beside(PROGRAMS / "libforwarder.so", ours_first)
    job = run_case(run, f"{program} plain", preload=preload)
    assert job.stdout == f"forwarded {function}\n" * 3
    check_report(job, PLAIN)


PROBE = (
    "import ctypes; print([hasattr(ctypes.CDLL(None), n) for n in ('cudaMalloc', 'cuMemCreate')])"
)


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["true"], ""),
        (["sh", "-c", "echo hello | cat"], "hello\n"),
        ([sys.executable, "-c", PROBE], "[False, False]\n"),
    ],
    ids=["true", "sh", "python"],
)
def test_program_with_no_cuda(run, command, printed):
    job = run.unharmed(*command, env={"LD_LIBRARY_PATH": None})
    assert job.stdout == printed
    check_silent(job)


def test_look_ups_start_no_thread_and_open_no_file(run):
    job = run_case(run, "lookups only_lookups")
    assert job.stdout.startswith("threads: 1\n")
    check_silent(job)


@pytest.mark.simulator
def test_driver_loaded_late_by_its_full_path(run):
    command = PROGRAMS / "lookups", "late_driver", SIM / "libcuda.so.1"
    check_report(run.unharmed(*command, env={"LD_LIBRARY_PATH": None}), PLAIN)


def check_early_block(job):
    """The books are not asked: the destructor's free may come after the driver has shut down."""
    Holds((0, 10)).check(device(job.report))
    check_consistent(job.report)


def test_block_from_a_constructor_that_ran_before_ours(run):
    check_early_block(run.unharmed(PROGRAMS / "early"))


@pytest.mark.slow
@both_orders
def test_with_jemalloc(run, ours_first):
    found = (
        path for folder in Path("/usr/lib").glob("*") for path in folder.glob("libjemalloc.so.2")
    )
    jemalloc = require(next(found, "/usr/lib/libjemalloc.so.2"), "hosts")
    check_early_block(run.unharmed(PROGRAMS / "early", preload=beside(jemalloc, ours_first)))


@pytest.mark.slow
@both_orders
def test_with_address_sanitizer(run, ours_first):
    program = PROGRAMS / "early-asan"
    # gcc links the sanitizer's runtime as a shared library; clang links it into the program.
    shared = re.findall(r"libasan\.so[.\d]*", binutils("readelf", "-d", program))
    if shared and "not found" in run("ldd", program, preload=()).stdout:
        pytest.skip(f"{shared[0]} is missing")
    preload = [LIBRARY] if ours_first else [*shared, LIBRARY]
    # The driver maps memory in the sanitizer's shadow gap, and keeps allocations until exit.
    options = f"protect_shadow_gap=0:detect_leaks=0:verify_asan_link_order={int(not ours_first)}"
    check_early_block(run.unharmed(program, preload=preload, env={"ASAN_OPTIONS": options}))


def test_library_needs_only_the_c_library():
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", binutils("readelf", "-d", LIBRARY))
    assert "libc.so.6" in needed
    glibc = r"(libc|libdl|libpthread|librt|ld-linux[\w-]*)\.so\.\d+"
    assert [name for name in needed if not re.fullmatch(glibc, name)] == []


def test_library_imports_nothing_private():
    versions = binutils("readelf", "--version-info", LIBRARY)
    assert "GLIBC_2." in versions
    assert "GLIBC_PRIVATE" not in versions
