"""Plug-ins built against Paddle's header, called by a small loader in Paddle's place."""

import re
import shutil

import pytest
from integration.vendors.books import check_books
from integration.vendors.paddle.plugins import (
    ALLOC,
    DEVICE,
    FREE,
    PROGRAMS,
    events_of,
    wheel_python,
)
from support.harness import GiB, MiB, device, named
from support.traces import check_traces_match_reports

pytestmark = [pytest.mark.slow, pytest.mark.simulator]


@pytest.fixture
def host(run):
    wheel_python()

    def go(script, harmless=True, **env):
        """Sizes are in MiB, and a plug-in is named by its type."""
        script = re.sub(r"(take \w+) (\d+)", lambda m: f"{m[1]} {int(m[2]) * MiB}", script)
        script = re.sub(r"open (\w+)", rf"open {PROGRAMS}/\1.so", script)
        env["CUSTOM_DEVICE_ROOT"] = PROGRAMS
        job = (run.unharmed if harmless else run)(PROGRAMS / "host", *script.split(), env=env)
        check_traces_match_reports(job)
        return job

    return go


def findings(job):
    return [(f["kind"], f["backend"], f["bytes"]) for f in job.report["findings"]]


def test_each_sort_of_memory_is_in_the_books_and_the_trace(host):
    job = host(
        "open alpha take device 8 take host 2 on 1 take unified 4 take device 1 take host 3 "
        "give 0 give 1 give 2 take unified 5"
    )
    check_books(job, "alpha")
    row = device(job.report, 1, "alpha")
    assert (row["name"], row["capacity"]) == ("Model alpha", 16 * GiB)
    assert named(row["kinds"]) == {"device": MiB, "managed": 5 * MiB}
    assert named(row["owners"]) == {"host": 6 * MiB}
    assert row["pinned"]["current"] == 3 * MiB
    assert {kind for kind, _, _ in findings(job)} == {"leak"}

    events = list(events_of(job))
    places = {0: "pinned"} | {e["device"]: e["address"] for e in events if e["type"] == DEVICE}
    addresses = [int(text, 16) for text in re.findall(r"^block (\w+)", job.stderr, re.M)]
    taken = list(zip(addresses, (0, "pinned", 1, 1, "pinned", 1), (8, 2, 4, 1, 3, 5), strict=True))
    for kind, expected in (ALLOC, taken), (FREE, taken[:3]):
        chosen = (e for e in events if e["type"] == kind)
        assert [(e["address"], places[e["device"]], e["size"] / MiB) for e in chosen] == expected


def test_several_plugins_and_cuda_get_separate_rows(host):
    job = host(
        "open alpha take device 1 open beta take device 2 open over_cuda take device 4 "
        "open alpha take device 8 give 0"
    )
    check_books(job, "alpha")
    check_books(job, "beta")
    rows = {row["backend"]: row["reserved"]["current"] for row in job.report["devices"]}
    assert rows == {"alpha": 8 * MiB, "beta": 2 * MiB, "cuda": 4 * MiB}


def test_a_ninth_plugin_works_and_is_said_to_be_untracked(run, tmp_path):
    wheel_python()
    steps = []
    for index in range(9):
        copy = shutil.copy(PROGRAMS / "alpha.so", tmp_path / f"{index}.so")
        steps += ["open", copy, "open", copy, "take", "device", MiB]
    report = run.unharmed(PROGRAMS / "host", *steps, env={"CUSTOM_DEVICE_ROOT": tmp_path}).report
    assert device(report, 0, "alpha")["reserved"]["peak"] == 8 * MiB and not report["exact"]
    assert "more than 8 Paddle plug-ins" in str(report["notes"])


@pytest.mark.parametrize(("keeps", "allocations", "frees"), [(None, 3, 2), (1, 2, 1)])
def test_a_plugin_over_cuda_counts_once(host, keeps, allocations, frees):
    job = host(
        "open over_cuda take device 8 give 0 take device 8 take unified 4 take host 2 give 2",
        PLUGIN_KEEPS=keeps,
    )
    (row,) = job.report["devices"]
    assert (row["backend"], row["reserved"]["peak"]) == ("cuda", 12 * MiB)
    assert row["calls"] == {"alloc": allocations, "free": frees, "failed": 0}
    assert named(row["owners"]) == {"host": 8 * MiB}
    assert job.report["pinned"]["peak"] == 2 * MiB and job.report["exact"]
    assert "over_cuda takes its memory from another runtime" in str(job.report["notes"])


def test_empty_slots_stay_empty(host):
    job = host("open alpha slots take device 1", PLUGIN_LACKS_UNIFIED=1)
    assert job.stdout.startswith("unified 0\n")


def test_a_failure_moves_nothing(host):
    job = host("open alpha take device 6 take device 5 give 0", SIM_VENDOR_CAPACITY=10 * MiB)
    check_books(job, "alpha")
    assert findings(job) == [("oom", "alpha", 5 * MiB)]


def test_refused_pinned_memory(host):
    (oom,) = host("open alpha take host 11", SIM_VENDOR_CAPACITY=10 * MiB).report["findings"]
    assert (oom["kind"], oom["memory"], oom["bytes"]) == ("oom", "pinned", 11 * MiB)


def test_a_plug_in_and_the_context_beneath_it_are_one_failure(host):
    job = host("open over_cuda take device 1", SIM_OCCUPIED=16 * GiB - MiB)
    assert set(findings(job)) == {("oom", "cuda", 0)}


def test_a_plug_in_that_refuses_without_asking_its_runtime(host):
    script = "open over_cuda take device 1 give 0 take device 9"
    assert [kind for kind, *_ in findings(host(script, PLUGIN_HAS_CAP=1))] == ["oom"]
    assert findings(host(f"{script} take device 8 give 2", PLUGIN_HAS_CAP=1)) == []


def test_a_second_release_is_a_bad_free(host):
    job = host("open alpha take device 6 give 0 give 0")
    check_books(job, "alpha")
    assert findings(job) == [("bad_free", "alpha", 6 * MiB)]


def test_churn(host):
    job = host("open alpha " + " ".join(f"take device 1 give {i}" for i in range(150)))
    assert findings(job) == [("churn", "alpha", 150 * MiB)]


@pytest.mark.parametrize(("plugin", "backend"), [("alpha", "alpha"), ("over_cuda", "cuda")])
def test_the_limit_is_filled_to_the_byte(host, plugin, backend):
    job = host(
        f"open {plugin} take device 6 stats take unified 5 take device 4 take host 20",
        harmless=False,
        MEMTRACK_LIMIT="10MiB",
    )
    assert re.findall(r"take (\d)", job.stdout) == ["0", "2", "0", "0"]
    assert f"stats {10 * MiB} {4 * MiB}\n" in job.stdout
    assert device(job.report, 0, backend)["reserved"]["peak"] == 10 * MiB
    assert ("oom", backend, 5 * MiB) in findings(job)


def test_a_forked_child_starts_with_empty_books(host):
    job = host("open alpha take device 6 fork give 0 take device 1")
    peaks = [device(report, 0, "alpha")["reserved"]["peak"] for report in job.reports]
    assert sorted(peaks) == [MiB, 6 * MiB]


def test_a_staging_buffer_from_cuda_does_not_hide_the_plugins_own_memory(host):
    report = host("open over_cuda take device 8 take device 4", PLUGIN_ONLY_STAGES=1).report
    assert device(report, 0, "over_cuda")["reserved"]["peak"] == 12 * MiB
    assert report["pinned"]["peak"] == 2 * 4096


def test_a_plugin_that_takes_from_cuda_on_another_thread_counts_once(host):
    report = host("open over_cuda take device 8 take device 4 give 0", PLUGIN_HAS_THREAD=1).report
    (row,) = report["devices"]
    assert (row["backend"], row["reserved"]["peak"], report["exact"]) == ("cuda", 12 * MiB, True)


def test_a_plugins_own_memory_beside_some_from_cuda_is_said_to_be_missed(host):
    job = host("open over_cuda take device 8", PLUGIN_HAS_SCRATCH=1)
    assert not job.report["exact"] and "not from the runtime" in str(job.report["notes"])
