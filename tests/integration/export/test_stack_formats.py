"""The pprof, folded and csv formats, each read back with its real reader."""

import csv
import gzip
import json
import re
from collections import Counter

import pytest
from integration.export.stack_readers import TOTALS, flames, output_of, pprof, pprof_total, table
from integration.export.viewers import record
from support.harness import BUILD, ROOT, MiB, Runner
from support.traces import COMMAND, SAMPLES, is_summary, read, report_command

# The devices peak at different moments, and neither at the end.
JOB = "device 0 weights {} batch 30 release 0 device 1 batch 8 release 0 weights 2"
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", '"=1', "\uff1d1", "a;=1", 'a;"=1']
ODD_NAMES = {
    **{name: name for name in ["a;b", 'say "hi", <b>&', "ends in 12", "层" * 90, *FORMULAS]},
    "two\nlines 5\r\n": r"two\x0alines 5\x0d\x0a",
    "\t=1": r"\x09=1",
    "bad\udcff\udcc3": r"bad\xff\xc3",
    "\x1b[2J": r"\x1b[2J",
}


def sums(rows, *keys, of="allocated"):
    found = Counter()
    for row in rows:
        found[" ".join(row[key] for key in keys)] += int(row[of])
    return +found


each_format = pytest.mark.parametrize(
    "form", ["csv", *(pytest.param(form, marks=pytest.mark.slow) for form in ["folded", "pprof"])]
)


@pytest.fixture
def export(tmp_path):
    def call(form, *words):
        output_of(COMMAND, "export", "--format", form, "-o", tmp_path / form, *words)
        return tmp_path / form

    return call


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """Rank 0 has 40 MiB of weights. Rank 1 has 50, and its trace is a summary."""
    run = Runner(tmp_path_factory.mktemp("ranks"))
    folder = run.folder / "traces"
    for rank, actions in enumerate([JOB.format(40), JOB.format(50) + " churn 40000"]):
        env = {"RANK": rank, "MEMTRACK_OUTPUT": folder, "MEMTRACK_TRACE_MAX": "64KiB"}
        job = run(BUILD / "integration/report_command/job", *actions.split(), env=env)
        assert is_summary(next(folder.glob(f"*.{job.pid}.mtrace"))) == (rank == 1)
    return folder


@pytest.fixture
def named(tmp_path):
    def call(names):
        output_of(BUILD / "integration/export/named", tmp_path / "named.mtrace", *names)
        return tmp_path / "named.mtrace"

    return call


def line_of(site):
    lines = (ROOT / "tests/integration/report_command/programs/job.c").read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if f"site: {site} " in text)


@each_format
def test_a_folder_adds_up_to_each_devices_peak(export, ranks, form):
    peaks = [d["allocated"]["peak"] for p in read(ranks)["processes"] for d in p["devices"]]
    assert TOTALS[form](export(form, ranks)) == sum(peaks) == (70 + 8 + 80 + 8) * MiB


@each_format
@pytest.mark.parametrize("sample", ["v1-small-summary", "v2-small-events", "v2-small-summary"])
@pytest.mark.parametrize("options", [[], ["--at", "peak"]])
def test_tensors_and_pools_are_counted_once(export, form, sample, options):
    trace = SAMPLES / f"{sample}.mtrace"
    (device,) = read(trace)["devices"]
    assert TOTALS[form](export(form, trace, *options)) == device["allocated"]["peak"]


@each_format
def test_at_shows_that_moment(export, named, form):
    assert TOTALS[form](export(form, named("abcd"), "--at", "0.0000035")) == (1 + 2 + 3) * MiB


def test_at_peak_is_one_instant_on_every_device(export, run):
    actions = "device 1 weights 2 device 0 batch 30 release 0 device 1 batch 8"
    trace = record(run, actions)
    rows = table(export("csv", trace, "--at", "peak"))
    assert sums(rows, "device") == {"cuda:0": 30 * MiB, "cuda:1": 2 * MiB}
    assert len({row["time"] for row in rows}) == 1


def test_csv_rows(export, ranks):
    rows = table(export("csv", ranks))
    assert sums(rows, "rank", "device", "what") == {
        "0 cuda:0 weights": 40 * MiB,
        "1 cuda:0 weights": 50 * MiB,
        **{f"{rank} cuda:0 batch": 30 * MiB for rank in "01"},
        **{f"{rank} cuda:1 batch": 8 * MiB for rank in "01"},
    }
    assert sums(rows, "rank", of="allocations") == {"0": 4, "1": 40004}
    assert sums(rows, "rank", of="turnover") == {"0": 80 * MiB, "1": 40090 * MiB}
    first = rows[0]
    assert first["stack"].endswith(f";weights (job.c:{line_of('weights')})")
    assert (first["blocks"], first["exact"], first["kind"]) == ("1", "true", "device")
    process = read(ranks)["processes"][0]
    assert int(first["pid"]) == process["process"]["pid"]
    peak_time = process["devices"][0]["allocated"]["time"]
    assert float(first["time"]) == pytest.approx(peak_time, abs=1e-6)


def test_csv_reserved_is_the_reports(export):
    trace = SAMPLES / "v2-small-events.mtrace"
    rows = table(export("csv", trace, "--at", "peak"))
    (device,) = json.loads(report_command("--json", "--at=peak", trace).stdout)["devices"]
    assert sums(rows, "owner", of="reserved") == {o["name"]: o["current"] for o in device["owners"]}


def test_csv_keeps_names_and_runs_no_formula(export, named):
    path = export("csv", named(ODD_NAMES))
    rows = table(path)[::-1]
    for row, shown in zip(rows, ODD_NAMES.values(), strict=True):
        assert row["owner"] == row["scope"]
        assert row["owner"].replace("'", "") == shown
        assert ("'" in row["owner"]) == (shown in FORMULAS)
    for separator in ",;":
        lines = path.read_text(encoding="utf-8").splitlines()
        cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if re.match(r'[\s"]*[-=+@\uff1d]', cell)]


def test_a_csv_cell_fits_a_spreadsheet(export, named):
    name = "\x01" * 3000  # each byte is shown as four
    (row,) = table(export("csv", named([name])))
    assert row["stack"] == "{0} ({0}:1)".format(r"\x01" * 3000)


@pytest.mark.slow
def test_flame_graph(export, ranks):
    found = flames(export("folded", ranks))
    assert found[f"weights (job.c:{line_of('weights')})"] == 90 * MiB
    assert (found["cuda:0"], found["cuda:1"]) == (150 * MiB, 16 * MiB)
    by_rank = {name[:6]: size for name, size in found.items() if name.startswith("rank ")}
    assert by_rank == {"rank 0": 78 * MiB, "rank 1": 88 * MiB}


@pytest.mark.slow
def test_flame_graph_of_odd_names(export, named):
    found = flames(export("folded", named(ODD_NAMES)))
    assert len(found) == 3 + 3 * len(ODD_NAMES)
    for number, shown in enumerate(ODD_NAMES.values(), 1):
        name = shown.replace(";", r"\x3b").translate(str.maketrans("<>", "()"))
        assert found[name] == found[f"{name} ({name}:1)"] == number * MiB


@pytest.mark.slow
def test_pprof_labels_lines_and_sample_types(export, ranks):
    path = export("pprof", ranks)
    assert [pprof_total(path, f"-tagfocus=rank={n}") for n in "01"] == [78 * MiB, 88 * MiB]
    assert pprof_total(path, "-tagfocus=device=cuda:1") == 16 * MiB
    assert pprof_total(path, "-sample_index=alloc_space") == (80 + 40090) * MiB
    assert pprof_total(path, "-sample_index=reserved_space") == 166 * MiB
    assert " of 6 total" in pprof(path, "-top", "-inuse_objects")
    assert " of 40008 total" in pprof(path, "-top", "-alloc_objects")
    heaviest = rf"flat%.*\n *{90 * MiB}B .* weights .*job.c:{line_of('weights')}\n"
    assert re.search(heaviest, pprof(path, "-top", "-lines", "-unit=B"))


@pytest.mark.slow
def test_pprof_of_odd_names(export, named):
    text = pprof(export("pprof", named(ODD_NAMES)), "-top", "-unit=B", "-nodefraction=0")
    for number, shown in enumerate(ODD_NAMES.values(), 1):
        assert re.search(rf"(?m)^ *{number * MiB}B .*% +{re.escape(shown)}$", text)


@pytest.mark.slow
def test_a_profile_of_several_gzip_blocks(export, named):
    path = export("pprof", named(f"function{n}" for n in range(1500)))
    assert len(gzip.decompress(path.read_bytes())) > 2 << 16
    assert pprof_total(path) == sum(range(1501)) * MiB
