"""`--format perfetto`, read by Perfetto's trace processor and held against the report."""

import contextlib
import functools
import shutil

import pytest
from integration.export import viewers
from integration.export.perfetto_reader import check_counters, check_trace, read_back
from integration.export.trace_processor import TraceProcessor
from integration.export.viewers import record, report_of
from support.harness import BUILD, MiB
from support.traces import trace_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def processor():
    with contextlib.closing(TraceProcessor()) as started:
        yield started


@pytest.fixture
def read(run, processor):
    return functools.partial(read_back, processor, run)


@pytest.mark.simulator
@pytest.mark.parametrize(("program", "case"), viewers.CASES)
def test_every_kind_of_memory_adds_up_to_the_report(run, read, program, case):
    job = run(BUILD / "integration" / "cuda_calls" / program, case)
    check_trace(read, trace_of(job), job.report)


def test_blocks_and_failures_name_their_sites(run, read):
    (process,), _ = read(record(run, "device 0 weights 10 batch 30 release 0 refused 9000000"))
    assert process.counters["cuda:0 allocated"] == [10 * MiB, 40 * MiB, 10 * MiB, 10 * MiB]
    blocks = {(b["what"], b["bytes"], b["freed"]) for b in process.slices["cuda:0 blocks"]}
    assert blocks == {("weights", 10 * MiB, False), ("batch", 30 * MiB, True)}
    (failure,) = process.slices["out of memory"]
    assert (failure["what"], failure["bytes"]) == ("refused", 9000000 * MiB)


def test_at_ends_the_timeline_there(run, read):
    (process,), _ = read("--at=peak", record(run, "device 0 weights 10 batch 30 release 0"))
    assert process.levels("cuda:0 allocated")["current"] == 40 * MiB


def test_each_rank_is_a_process(run, read):
    processes, _ = read(viewers.record_ranks(run))
    peaks = {each.name.split(",")[0]: each.levels("cuda:0 allocated")["peak"] for each in processes}
    assert peaks == {"rank 0": 10 * MiB, "rank 1": 20 * MiB, "rank 2": 30 * MiB}


def test_a_long_trace_is_thinned_and_keeps_its_peak(run, read):
    (process,), said = read(record(run, viewers.LONG))
    assert process.levels("cuda:0 allocated") == {"current": 15 * MiB, "peak": 110 * MiB}
    assert sum(map(len, process.counters.values())) < 300000
    sizes = [block["bytes"] for block in process.slices["cuda:0 blocks"]]
    assert len(sizes) < 50010 and {10 * MiB, 100 * MiB} <= set(sizes)
    assert "are drawn for 100,000 of the 240," in said and "counters keep their highest" in said
    assert all(
        any(line.endswith(n["text"]) for n in process.slices["note"]) for line in said.splitlines()
    )


def test_a_summary_gives_its_counters(run, read):
    (process,), said = read(viewers.SUMMARY)
    check_counters(process, report_of(run, viewers.SUMMARY))
    assert "this trace is a summary" in said and "cuda:0 blocks" not in process.slices


def test_odd_names_stay_text(run, read):
    names = ['say "hi", <b>&', "two\nlines", "a.b[0]", "层", "back\\slash"]
    run(
        BUILD / "integration/export/named",
        run.folder / "named.mtrace",
        *names,
        "bad\udcff",
        preload=(),
    )
    (process,), _ = read(run.folder / "named.mtrace")
    *blocks, bad = process.slices["cuda:0 blocks"]
    assert [(block["owner"], block["scope"]) for block in blocks] == list(zip(names, names))
    assert bad["owner"].startswith("bad")
    for number, name in enumerate(names, 1):
        assert process.counters[f"cuda:0 reserved by {name}"] == [number * MiB]


def test_many_ranks_notes_do_not_flood_the_terminal(run, read):
    for number in range(10):
        shutil.copy(viewers.SUMMARY, run.folder / f"{number}.mtrace")
    processes, said = read(run.folder)
    assert said.splitlines()[6:] == ["memtrack: 4 more such notes are marks in the file"]
    for process in processes:
        assert any("is a summary" in note["text"] for note in process.slices["note"])
