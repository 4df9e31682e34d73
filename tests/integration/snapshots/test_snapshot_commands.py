"""Every command takes a snapshot where it takes a trace."""

import pickle
import re
import shutil

import pytest
from integration.export.page_data import check_device, data_of
from support.harness import ROOT, MiB, device
from support.snapshots import BUSY, busy, segment
from support.traces import levels, memtrack, read

TRACE = min((ROOT / "tests/integration/trace/samples").glob("*.mtrace"))


@pytest.mark.parametrize("form", ["html", "pytorch", "perfetto", "folded", "pprof", "csv"])
def test_exports(save, tmp_path, form):
    path = tmp_path / "exported"
    done = memtrack("export", "--format", form, "-o", path, save(busy()))
    assert (done.returncode, done.stderr) == (0, "")
    assert not re.search(rb'pid(":)? ?0', path.read_bytes())
    if form == "html":
        (row,) = data_of(path)["processes"][0]["devices"]
        check_device(row, BUSY[0], BUSY[2])
    if form == "folded":
        assert f" {30 * MiB}\n" in path.read_text()
    if form == "pytorch":
        assert levels(device(read(path)))[1:] == BUSY[1:]
        (history,) = pickle.loads(path.read_bytes())["device_traces"]
        assert [each["device_free"] for each in history if each["action"] == "oom"] == [8 * MiB]


def test_check(save):
    path = save(busy())
    assert memtrack("check", "--max-reserved", BUSY[0], "--fail-on", "leak", path).returncode == 0
    assert memtrack("check", "--fail-on", "oom", path).returncode == 1
    done = memtrack("check", "--max-allocated", BUSY[2] - 1, path)
    assert done.returncode == 1 and "FAIL snapshot.pickle" in done.stdout


def test_diff(save):
    before, after = (save([segment(0, size * MiB)], f"{size}.pickle") for size in (2, 5))
    done = memtrack("diff", before, after)
    assert done.returncode == 0 and "+3.0 MiB" in done.stdout


def test_a_folder_of_snapshots(save, tmp_path):
    save([segment(0, MiB)], "first.pickle")
    save([segment(0, 2 * MiB)], "second.pkl")
    text = memtrack("report", tmp_path).stdout
    assert re.search(r"first.pickle +cuda:0 +1.0 MiB", text)
    assert "Heaviest: second.pkl" in text and "pid" not in text


def test_pickles_beside_traces(save, tmp_path):
    trace = shutil.copy(TRACE, tmp_path)
    exported, other = tmp_path / "exported.pickle", save({"epoch": 3}, "state.pickle")
    assert memtrack("export", "--format", "pytorch", "-o", exported, trace).returncode == 0
    snapshot = save(busy())
    assert len(read(tmp_path)["processes"]) == 1
    done = memtrack("report", trace, exported, other, snapshot)
    assert done.returncode == 0 and "2 processes" in done.stdout
    assert done.stderr.count("passed over") == 2
