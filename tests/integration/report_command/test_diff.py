import json
import re
import shutil
import sys

import pytest
from support.harness import BUILD, MiB
from support.pytorch import run_pytorch

SCRIPT = """import ctypes
cuda, out = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(out), 0), cuda.cuCtxSetCurrent(out)
def build():
{}
build()
"""
ALLOCATE = "    cuda.cuMemAlloc_v2(ctypes.byref(out), ctypes.c_size_t({} << 20))"


def sites(row):
    return [(site["before"] // MiB, site["after"] // MiB) for site in row["sites"]]


def test_native_sites_match_after_a_rebuild(memtrack, record, tmp_path):
    program = shutil.copy(BUILD / "integration/report_command/job", tmp_path)
    before = record("device 0 weights 40 pair 3", into="a", program=program)
    shutil.copy(BUILD / "integration/report_command/job-moved", program)
    after = record("device 0 weights 40 pair 30 batch 7", into="b", program=program)
    (row,) = json.loads(memtrack("diff", "--json", before, after).stdout)["devices"]
    assert row["reserved"] == {"before": 53 * MiB, "after": 87 * MiB}
    assert row["owners"] == [{"name": "job", "before": 53 * MiB, "after": 87 * MiB}]
    assert sites(row) == [(3, 30), (0, 7), (40, 40), (10, 10)]
    text = memtrack("diff", before, after).stdout
    assert re.search(r"\+27.0 MiB .* pair ", text) and "weights" not in text
    assert row["roles"] == [] and "By role" not in text


def test_python_sites_match_across_checkouts(memtrack, run, tmp_path):
    def version(folder, blank_lines, sizes):
        script = tmp_path / folder / "train.py"
        script.parent.mkdir()
        script.write_text(
            "\n" * blank_lines + SCRIPT.format("\n".join(map(ALLOCATE.format, sizes)))
        )
        return run(sys.executable, script).output

    first, grown = version("first", 0, [8, 30]), version("grown", 4, [32, 30])
    inserted = version("inserted", 1, [2, 8, 30])
    for other, expected in {
        grown: [(8, 32), (30, 30)],
        inserted: [(0, 2), (30, 30), (8, 8)],
    }.items():
        (row,) = json.loads(memtrack("diff", "--json", first, other).stdout)["devices"]
        assert sites(row) == expected


def test_folders_are_matched_by_rank(memtrack, record, tmp_path):
    for into, sizes in {"a": {0: 1, 1: 2}, "b": {2: 8, 1: 4}}.items():
        for rank, size in sizes.items():
            record(f"device 0 weights {size}", into=into, RANK=rank)
    rows = json.loads(memtrack("diff", "--json", tmp_path / "a", tmp_path / "b").stdout)["devices"]
    peaks = [(row["rank"], *row["allocated"].values()) for row in rows]
    assert peaks == [(0, MiB, None), (1, 2 * MiB, 4 * MiB), (2, None, 8 * MiB)]


@pytest.mark.slow
def test_another_optimizer_shows_by_role(memtrack, run, request):
    script = request.path.parent / "optimize.py"
    runs = [run_pytorch(run, script, name).output for name in ("SGD", "Adam")]
    (row,) = json.loads(memtrack("diff", "--json", *runs).stdout)["devices"]
    assert row["roles"][0] == {"name": "optimizer", "before": 0, "after": 32 * MiB}
    assert {"name": "weights", "before": 16 * MiB, "after": 16 * MiB} in row["roles"]
    for side, peak in row["allocated"].items():
        others = sum(site[side] for site in row["sites"] if site["owner"] != "pytorch")
        assert sum(role[side] for role in row["roles"]) == peak - others
    section = (
        r"By role, when most was in use:\n +\+32.0 MiB +none -> 32.0 MiB +optimizer\n  By site"
    )
    assert re.search(section, memtrack("diff", *runs).stdout)
