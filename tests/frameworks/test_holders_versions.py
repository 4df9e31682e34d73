"""Holders are found under every CPython, with three releases of PyTorch."""

import signal

import pytest
from support.harness import ON_GPU, ROOT, MiB, device
from support.pytorch import RELEASES, SCRIPTS, counters, run_pytorch

pytestmark = pytest.mark.slow

# What the job lets go of: the path, the function whose local it starts at, MiB, and tensors.
OBJECTS = {
    "kept": ("kept", None, 6, 3),
    "mine": ("mine", "asked", 14, 1),
    "theirs": ("theirs", "wait_holding", 16, 1),
    "remember": ("remember.<closure>.memory", None, 18, 1),
    "plain": ("plain.attribute", None, 20, 1),
    "slotted": ("slotted.slot", None, 22, 1),
    "Registry": ("Registry.items", None, 24, 1),
    "table": ("table", None, 26, 1),
    "stream": ("stream.<locals>.pending", None, 28, 1),
    "corner": ("corner", None, 34, 1),
    "finished": ("finished", None, 36, 1),
    "trainer": ("trainer.metrics['logits']", None, 40, 5),
    "model": ("model", None, 12, 3),
}
SAVED = {"loss": 50 * MiB, "custom_loss": 20 * MiB}
SCALAR = 512


def starting_at(rows, name):
    return [row for row in rows if (row["path"] or "").replace("[", ".").split(".")[0] == name]


def check_objects(rows, freed):
    for name, (path, function, mebibytes, tensors) in OBJECTS.items():
        found = [
            (row["path"], row["function"], row["via"], row["bytes"], row["tensors"])
            for row in starting_at(rows, name)
        ]
        assert freed[name] == mebibytes * MiB, name
        assert found == [(path, function, "object", freed[name], tensors)], [
            r["path"] for r in rows
        ]
    (error,) = starting_at(rows, "error")
    assert (error["via"], error["bytes"], freed["error"]) == ("exception", 30 * MiB, 30 * MiB)
    (cycle,) = (row for row in rows if row["via"] == "cycle")
    assert cycle["bytes"] == freed["cycle"] == 32 * MiB
    moments = sum(row["bytes"] for row in starting_at(rows, "optimizer"))
    assert moments == freed["optimizer"] == 2 * 12 * MiB


def check_largest(rows):
    for name, shape, dtype in (
        ("trainer", [8, MiB // 2], "float16"),
        ("kept", [2, MiB // 4], "float32"),
    ):
        (row,) = starting_at(rows, name)
        assert (row["largest"]["shape"], row["largest"]["dtype"]) == (shape, dtype)
    assert starting_at(rows, "table")[0]["largest"]["path"] == "table[...]['ids']"


def check_graphs(rows, freed):
    for name, saved in SAVED.items():
        (row,) = starting_at(rows, name)
        assert freed[name] == saved + SCALAR
        assert (row["path"], row["via"], row["bytes"]) == (name, "graph", freed[name])


def first_of(rows):
    assert rows, "no search"
    return rows[0]["path"], rows[0]["bytes"], rows[0]["tensors"]


def check_unasked(reports):
    for case, path in ("uncaught", "hoard"), ("sys.exit", "batches"), ("os._exit", "batches"):
        (failure,) = (f for f in reports[case]["findings"] if f["kind"] == "oom")
        assert first_of(failure["live"].get("holders")) == (path, 256 * MiB, 4), case
    (growth,) = reports["growth"]["findings"]
    assert (growth["kind"], growth["holder"]) == ("growth", "history")
    assert first_of(device(reports["signal"])["holders"]) == ("pillow", 256 * MiB, 4)
    for case, reason in ("uncaught", "failure"), ("growth", "growth"), ("signal", "request"):
        assert device(reports[case])["holders_search"]["reason"] == reason


@pytest.mark.parametrize("python", ["installed"] if ON_GPU else RELEASES)
def test_every_way_of_holding(run, python):
    # A warning would run Python, and so hide a search that comes too late by itself.
    env = {"PYTHONPATH": SCRIPTS / "startup", "PYTHONWARNINGS": "ignore", "MEMTRACK_SIGNAL": "USR1"}
    job = run_pytorch(run, "hold_in_every_way.py", ROOT / "tools/python", python=python, env=env)
    versions, asked, *children = counters(job)
    assert ON_GPU or versions == {"release": RELEASES[python], "gil": not python.endswith("t")}
    statuses = [child.get("status") for child in children]
    assert statuses == [0, 1, 3, 3, 0, -signal.SIGKILL], job.stderr
    by_pid = job.reports_by_pid
    reports = {child["case"]: by_pid[child["pid"]] for child in children}

    rows, freed = asked["rows"], asked["freed"]
    sizes = [row["bytes"] for row in rows]
    assert (sum(sizes), freed["search"]) == (asked["allocated"], 0)
    assert sizes == sorted(sizes, reverse=True)
    check_objects(rows, freed)
    check_largest(rows)
    check_graphs(rows, freed)
    check_unasked(reports)
