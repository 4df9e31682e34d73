"""Every way in which a call can reach the driver. Each must count, and count once."""

import sys
from pathlib import Path

import pytest
from support.cases import (
    PLAIN,
    PROGRAMS,
    RUNTIMES,
    STATIC,
    Holds,
    check_report,
    run_case,
    run_unharmed,
)
from support.harness import ON_GPU, device

OUT_OF_MEMORY = 2
PLUGIN_HOST = Path(__file__).parent / "programs" / "plugin_host.py"

every_runtime = pytest.mark.parametrize("runtime", RUNTIMES)
either_default_stream = pytest.mark.parametrize("program", ["runtime", "per-thread"])


@every_runtime
@either_default_stream
@pytest.mark.parametrize("case", ["plain", "entry_points"])
def test_linked_runtime(run, program, runtime, case):
    check_report(run_case(run, f"{program}-{runtime} {case}"), PLAIN)


@every_runtime
@either_default_stream
def test_stream_ordered_calls(run, program, runtime):
    job = run_case(run, f"{program}-{runtime} stream_ordered live")
    check_report(job, Holds((32, 32), (2, 3), (2, 1, 0), {"pool": (32, 32)}))
    job = run_case(run, f"{program}-{runtime} stream_ordered")
    check_report(job, Holds((0, 32), (0, 3), (2, 2, 0), {"pool": (0, 32)}))


@every_runtime
def test_other_kinds_through_the_runtime(run, runtime):
    sizes = {"managed": 6, "device": 1, "array": 2}
    live = Holds((9, 9), calls=(3, 0, 0), kinds={k: (size, size) for k, size in sizes.items()})
    check_report(run_case(run, f"runtime-{runtime} other_kinds live"), live, pinned=(3, 3))
    freed = Holds((0, 9), calls=(3, 3, 0), kinds={k: (0, size) for k, size in sizes.items()})
    check_report(run_case(run, f"runtime-{runtime} other_kinds"), freed, pinned=(0, 3))


@every_runtime
def test_device_reset(run, runtime):
    check_report(run_case(run, f"runtime-{runtime} reset"), Holds((2, 8), calls=(2, 0, 0)))


@pytest.mark.parametrize("case", ["plain", "stream_ordered", "odd_calls before_null_output"])
def test_static_and_shared_runtimes_give_the_same_report(run, case):
    def figures(runtime):
        row = device(run_case(run, f"runtime-{runtime} {case}").report)
        row["reserved"]["time"] = row["allocated"]["time"] = None
        return [row[key] for key in ("uuid", "reserved", "allocated", "calls", "kinds")]

    assert figures(STATIC) == figures("12")


@pytest.mark.parametrize("case", ["handle", "default_scope", "first_form", "second_form"])
def test_driver_found_by_look_up(run, case):
    check_report(run_case(run, f"lookups {case}"), PLAIN)


@pytest.mark.parametrize(
    "words",
    [
        "lookups stream_variants done",
        pytest.param("lookups stream_variants", marks=pytest.mark.simulator),
    ],
)
def test_variants_by_stream_flag(run, words):
    check_report(run_case(run, words), Holds((32, 32), (3, 7), (3, 1, 0), {"pool": (32, 32)}))


@pytest.mark.simulator
def test_variants_by_version(run):
    check_report(run_case(run, "lookups version_variants"), Holds((0, 60), calls=(6, 2, 0)))


@pytest.mark.simulator
def test_unknown_variant_passes_through_and_is_named(run):
    report = run_case(run, "lookups unknown_variant").report
    PLAIN.check(device(report))
    assert report["exact"] is False
    assert any("cuMemAlloc" in note for note in report["notes"])


@pytest.mark.simulator
def test_name_that_the_driver_lacks_stays_missing(run):
    check_report(run_case(run, "lookups missing_name"), PLAIN)


def run_plugins(run, *names, deep=None, function="plugin_allocate"):
    """Also checks that each failure set the last error of its caller's runtime, and no other."""
    plugins = [f"{PROGRAMS}/plugin-{name}.so" for name in names]
    if deep:
        plugins.append(f"{PROGRAMS}/plugin-{deep}.so:deep")
    job = run_unharmed(run, sys.executable, PLUGIN_HOST, function, *plugins)
    assert job.stdout.splitlines() == [
        f"{OUT_OF_MEMORY} {[OUT_OF_MEMORY if other == plugin else 0 for other in plugins]}"
        for plugin in plugins
    ]
    return job


def after_plugins(count):
    return Holds((2 * count, 2 * count + 8), calls=(2 * count, count, count))


# Copies of the real runtime 12 keep its soname, so one loaded ahead of it would take its place.
MANY = f"12 b 11 {STATIC} a" if ON_GPU else f"b 12 11 {STATIC} a"


@pytest.mark.parametrize("names", ["11", "12", "13", STATIC, "12 13", "13 12", "a b", MANY])
def test_local_plugins_each_reach_their_own_runtime(run, names):
    check_report(run_plugins(run, *names.split()), after_plugins(len(names.split())))


@pytest.mark.parametrize("names", ["12 13", "a b"])
def test_tail_calls_reach_the_plugins_own_runtime(run, names):
    job = run_plugins(run, *names.split(), function="plugin_allocate_by_tail_call")
    check_report(job, after_plugins(2))


def test_plugin_with_deep_binding_works_beside_counted_ones(run):
    job = run_plugins(run, "12", "11" if ON_GPU else "13", deep="a")
    check_report(job, after_plugins(3))
