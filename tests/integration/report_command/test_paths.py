"""What else lies in a folder of traces, and comes along in `traces/*`."""

import gzip

import pytest

READERS = ["report", "report --json", "check", "top --once", "export --format csv -o -"]


@pytest.fixture
def folder(record, tmp_path):
    """Two ranks, each with its trace, JSON, text and metrics."""
    folder = tmp_path / "traces"
    files = {"MEMTRACK_METRICS": folder / "metrics%r", "MEMTRACK_REPORT": folder / "text%r"}
    for rank in (0, 1):
        record(f"device 0 weights {rank + 1}", RANK=rank, **files)
    assert len(list(folder.iterdir())) == 8
    return folder


def pack(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))


@pytest.mark.parametrize("words", READERS)
def test_a_pattern_gives_what_its_folder_does(memtrack, folder, words):
    for path in list(folder.glob("memtrack.*")):
        pack(path)
    (folder / "saved").write_text(memtrack("report", "--json", folder).stdout)
    named = memtrack(*words.split(), *sorted(folder.iterdir()))
    whole = memtrack(*words.split(), folder)
    title = words.startswith("top")
    assert named.stdout.splitlines()[title:] == whole.stdout.splitlines()[title:] != []
    assert named.stderr == whole.stderr == ""


def test_diff_takes_two_patterns(memtrack, record):
    runs = [record(f"device 0 weights {size}", into=f"run{size}").parent for size in (1, 3)]
    paths = [path for run in runs for path in sorted(run.iterdir())]
    assert len(paths) == 4
    assert memtrack("diff", *paths).stdout == memtrack("diff", *runs).stdout


def test_reports_alone_are_refused(memtrack, folder):
    assert "give the .mtrace" in memtrack("check", *folder.glob("*.json"), status=2).stderr


def test_a_report_whose_trace_is_missing_is_refused(memtrack, folder):
    trace = max(folder.glob("*.mtrace"))
    trace.unlink()
    done = memtrack("check", *folder.iterdir(), status=2)
    assert trace.with_suffix(".json").name in done.stderr and "Passed" not in done.stdout


def test_a_stranger_is_named_and_refused_only_if_it_is_elsewhere(memtrack, folder):
    for path, status in (folder / "job.log", 0), (folder.parent / "job.log", 2):
        path.write_text("loss 2.3")
        done = memtrack("check", *folder.glob("*.mtrace"), path, status=status)
        assert "job.log: not a memtrack trace" in done.stderr


def test_a_renamed_trace_is_read(memtrack, folder):
    max(folder.glob("*.mtrace")).rename(folder / "kept.bin")
    assert "2 processes" in memtrack("check", *folder.glob("*.mtrace"), folder / "kept.bin").stdout


@pytest.mark.parametrize("words", READERS)
@pytest.mark.parametrize("cause", ["unpack it with gunzip", "is empty"])
def test_a_packed_or_empty_rank_is_not_left_out_in_silence(memtrack, folder, words, cause):
    trace = min(folder.glob("*.mtrace"))
    if cause == "is empty":
        trace.write_bytes(b"")
    else:
        pack(trace)
        trace.unlink()
    done = memtrack(*words.split(), folder, status=2)
    assert trace.name in done.stderr and cause in done.stderr
    assert "Passed" not in done.stdout
