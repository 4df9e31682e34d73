"""Every kind of memory, through the driver. Sizes are in MiB; see the programs for the calls."""

import pytest
from support.cases import (
    PLAIN,
    PROGRAMS,
    Holds,
    cases,
    check_books,
    check_consistent,
    check_report,
    level,
    run_case,
)
from support.harness import MiB, device, named
from support.traces import check_traces_match_reports


def only(kind, reserved, **rest):
    return Holds(reserved, kinds={kind: reserved}, **rest)


ARRAYS = (16384 * 16 + 1024 * 512 * 8 + 256 * 128 * 32 * 2) / MiB
MIPMAPS = (1024**2 + 512**2 + 256**2) * 4 / MiB
ODD = 1 + 1000003

BLOCKS = {
    "blocks plain": [PLAIN],
    "blocks odd_sizes": [Holds((ODD / MiB, 4096 + (ODD + 1) / MiB), calls=(3, 1, 0))],
    "blocks managed live": [only("managed", (6, 6), calls=(1, 0, 0))],
    "blocks managed": [only("managed", (0, 6), calls=(1, 1, 0))],
    "blocks arrays live": [only("array", (ARRAYS, ARRAYS), calls=(3, 0, 0))],
    "blocks arrays": [only("array", (0, ARRAYS), calls=(3, 3, 0))],
    "blocks mipmapped live": [only("array", (MIPMAPS, MIPMAPS), calls=(1, 0, 0))],
    "blocks mipmapped": [only("array", (0, MIPMAPS), calls=(1, 1, 0))],
    "blocks unbacked_array": [Holds((1, 1))],
    "blocks free_on_another_device": [
        Holds((2, 2), calls=(1, 0, 0)),
        Holds((0, 8), calls=(1, 1, 0)),
    ],
}

POOLS = {
    "pools reuse_then_trim kept": [only("pool", (32, 32), allocated=(0, 1), calls=(1000, 1000, 0))],
    "pools reuse_then_trim": [only("pool", (0, 32), allocated=(0, 1), calls=(1000, 1000, 0))],
    "pools shrink no_wait": [only("pool", (64, 64), allocated=(0, 40))],
    "pools shrink stream": [only("pool", (0, 64), allocated=(0, 40))],
    "pools shrink event": [only("pool", (0, 64), allocated=(0, 40))],
    "pools shrink context": [only("pool", (0, 64), allocated=(0, 40))],
    "pools created live": [only("pool", (64, 64), allocated=(3, 3), calls=(2, 0, 0))],
    "pools created freed": [only("pool", (64, 64), allocated=(1, 3), calls=(2, 1, 0))],
    "pools created": [only("pool", (32, 64), allocated=(1, 3), calls=(2, 1, 0))],
    "pools made_current": [only("pool", (64, 64), allocated=(3, 3))],
    "pools destroy_deferred one_block_left": [only("pool", (32, 32), allocated=(2, 3))],
    "pools destroy_deferred": [only("pool", (0, 32), allocated=(0, 3), calls=(2, 2, 0))],
    "pools stream_of_another_device live": [
        Holds((2, 2)),
        only("pool", (32, 32), allocated=(1, 1)),
    ],
    "pools stream_of_another_device": [Holds((2, 2)), only("pool", (0, 32), allocated=(0, 1))],
    "pools pool_of_another_device": [Holds((2, 2)), only("pool", (32, 32), allocated=(1, 1))],
}

VMM = {
    "vmm references first_still_referenced": [only("vmm", (60, 60))],
    "vmm references second_still_mapped": [only("vmm", (40, 60))],
    "vmm references": [only("vmm", (20, 60))],
    "vmm one_unmap_for_three refused_part": [only("vmm", (60, 60))],
    "vmm one_unmap_for_three": [only("vmm", (0, 60), calls=(3, 3, 0))],
    "vmm mapped_twice one_mapping_left": [only("vmm", (20, 20))],
    "vmm mapped_twice": [only("vmm", (0, 20), calls=(1, 1, 0))],
    "vmm never_mapped": [Holds((2, 22), kinds={"device": (2, 2), "vmm": (0, 20)})],
}

HOLDS = {
    "holds eight open": [only("vmm", (8192, 8192), calls=(8, 8, 0))],
    "holds eight": [only("vmm", (3072, 8192))],
    "holds one_at_a_time": [only("vmm", (0, 8), calls=(8, 8, 0))],
    "holds duplicated both": [only("vmm", (24, 24))],
    "holds duplicated": [only("vmm", (16, 24))],
    "holds usual_orders": [only("vmm", (0, 8), calls=(4, 4, 0))],
    "holds own_import imported": [only("vmm", (8, 8))],
    "holds own_import mapped": [only("vmm", (8, 8))],
    "holds own_import": [only("vmm", (0, 8), calls=(1, 1, 0))],
    "holds bound mapped": [only("vmm", (8, 8)), only("vmm", (0, 8))],
    "holds bound": [only("vmm", (0, 8)), only("vmm", (0, 8))],
    "holds bound_by_address bound": [only("vmm", (16, 24))],
    "holds bound_by_address": [only("vmm", (0, 24))],
}

RESETS = {
    "contexts reset": [
        Holds((52, 60), (21, 29), kinds={"device": (0, 8), "pool": (32, 32), "vmm": (20, 20)})
    ],
    "contexts reset_another_device": [Holds((2, 2)), Holds((0, 8))],
}


@cases({**BLOCKS, **POOLS, **VMM, **HOLDS, **RESETS})
def test_device_memory(run, words, expected):
    check_report(run_case(run, words), *expected)


@cases(HOLDS)
def test_a_trace_replays_what_holds_a_handle(run, words, expected):
    check_traces_match_reports(run_case(run, words))


@pytest.mark.simulator
def test_a_descriptor_counts_against_the_limit_until_it_is_closed(run):
    assert run(PROGRAMS / "holds", "one_at_a_time", env={"MEMTRACK_LIMIT": "8MiB"}).report["exact"]
    job = run(PROGRAMS / "holds", "eight", env={"MEMTRACK_LIMIT": "3GiB"}, status=1)
    assert device(job.report)["calls"] == {"alloc": 3, "free": 3, "failed": 1}


def test_pitched_block_counts_its_padding(run):
    job = run_case(run, "blocks pitched")
    pitch = int(job.stdout)
    assert pitch > 1000
    check_report(job, Holds((0, pitch * 300 / MiB), calls=(1, 1, 0)))


@cases(
    {
        "blocks pinned live": (7, 7),
        "blocks pinned unregistered": (3, 7),
        "blocks pinned": (0, 7),
        "pools host live": (32, 32),
        "pools host": (0, 32),
    }
)
def test_pinned_memory_is_no_devices(run, words, expected):
    job = run_case(run, words)
    check_report(job, pinned=expected)
    assert not any(count for row in job.report["devices"] for count in row["calls"].values())


def test_handles_made_with_no_context_go_where_their_location_says(run):
    job = run_case(run, "vmm no_context")
    check_report(job, None, only("vmm", (8, 8), calls=(1, 0, 0)), pinned=(4, 4))


def torn_down(now, beside=0):
    """A context that held 14 MiB is gone, and `now` MiB of plain blocks are live."""
    kinds = {"device": (now, 8 + beside), "managed": (0, 4), "array": (0, 2)}
    return Holds((now, 14 + beside), kinds=kinds), (0, 1)


@cases(
    {
        "contexts destroy": torn_down(3, beside=3),
        "contexts release_primary one_reference_left": (
            Holds((14, 14), kinds={"device": (8, 8), "managed": (4, 4), "array": (2, 2)}),
            (1, 1),
        ),
        "contexts release_primary released": torn_down(0),
        "contexts release_primary": torn_down(5),
        "contexts reset_spares_other_contexts": torn_down(3, beside=3),
    }
)
def test_a_context_takes_its_own_memory_with_it(run, words, expected):
    holds, pinned = expected
    check_report(run_case(run, words), holds, pinned=pinned)


@pytest.mark.fills_the_card
@cases(
    {
        "vmm fill_until_refused given_up": Holds(
            (60, 68), kinds={"vmm": (60, 60), "device": (0, 8)}
        ),
        "vmm fill_until_refused": Holds((70, 70), kinds={"vmm": (60, 60), "device": (10, 10)}),
    }
)
def test_handles_given_back_after_a_refusal_make_no_peak(run, words, expected):
    job = run_case(run, words)
    expected.check(device(job.report))
    assert device(job.report)["calls"]["failed"] == 1
    check_consistent(job.report)
    check_books(job, job.report, peaks=False)


@cases(
    {
        "imports export_block": Holds((8, 8)),
        "imports export_handle": only("vmm", (8, 8)),
        "imports export_pool_block": only("pool", (32, 32), allocated=(8, 8)),
    }
)
def test_imported_memory_is_the_exporters_alone(run, words, expected):
    job = run_case(run, words)
    (importer,) = (report for report in job.reports if report["process"]["pid"] != job.pid)
    check_report(job, expected)
    check_report(job, Holds((2, 2)), report=importer)


@cases(
    {
        "graphs temporary instantiated": (0, 0),
        "graphs temporary launched": (0, 8),
        "graphs temporary trimmed": (0, 8),
        "graphs freed_outside launched": (8, 8),
        "graphs freed_outside freed": (0, 8),
        "graphs freed_outside outlived_its_graph": (8, 8),
        "graphs freed_outside trimmed": (0, 8),
        "graphs freed_by_another_graph free_captured": (8, 8),
        "graphs freed_by_another_graph free_launched": (0, 8),
        "graphs auto_free launched": (8, 8),
        "graphs explicit_nodes instantiated": (0, 0),
        "graphs explicit_nodes launched": (4, 12),
        "graphs one_after_another launched": (0, 8),
        "graphs branches_make_the_peak instantiated": (0, 0),
        "graphs branches_stay_below_it launched": (0, 16),
    }
)
def test_graph_memory(run, words, expected):
    """`expected` is what graphs have in use, beside one plain block of 1 MiB."""
    job = run_case(run, words)
    row = device(job.report)
    in_use, most_in_use = (size * MiB for size in expected)
    held = int(job.stdout.split()[0])
    assert level(row["allocated"]) == (MiB + in_use, MiB + most_in_use)
    assert named(row["kinds"]) == ({"device": MiB, "graph": held} if held else {"device": MiB})
    assert named(row["kinds"], "at_peak").get("graph", 0) >= most_in_use
    if words.endswith("trimmed"):
        assert held == 0
    check_consistent(job.report)
    check_books(job, job.report)


def test_branches_that_could_peak_higher_make_the_report_inexact(run):
    job = run_case(run, "graphs branches_make_the_peak")
    assert device(job.report)["allocated"]["peak"] == (1 + 15) * MiB
    assert not job.report["exact"] and "branches" in job.stderr


@pytest.mark.simulator
def test_the_32_bit_forms_count(run):
    kinds = {"device": (3, 8), "array": (3, 3)}
    job = run_case(run, "blocks old_forms")
    check_report(job, Holds((6, 11), calls=(4, 1, 0), kinds=kinds), pinned=(4, 4))
