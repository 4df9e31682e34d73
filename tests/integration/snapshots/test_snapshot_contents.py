"""What is read from snapshots that are made up."""

import pickle
import pickletools

import pytest
from support.harness import MiB, device
from support.snapshots import BUSY, busy, entry, frame, free, segment
from support.traces import levels, read, report_command


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_each_protocol(save, protocol):
    data = pickle.dumps(busy(), protocol)
    for form in data, pickletools.optimize(data):
        report = read(save(form, name="no-ending"))
        assert levels(device(report)) == BUSY
        assert report["exact"] and "begins mid-run" in report["notes"][0]
        assert [finding["kind"] for finding in report["findings"]] == ["oom"]


def test_the_process_is_not_made_up(save):
    process = read(save(busy(), "rank3_memory.pickle"))["process"]
    assert process["command"] == ["rank3_memory.pickle"]
    assert [process[key] for key in ("pid", "host", "rank", "end")] == [None, None, 3, "snapshot"]
    assert (process["started"], process["duration"]) == ("2023-11-14T22:13:20.000Z", 0.011)

    path = save({"device_traces": [[entry("segment_alloc", 0, MiB), entry("alloc", 0, 512)]]})
    process = read(path)["process"]
    assert [process[key] for key in ("rank", "started", "duration")] == [None] * 3
    assert "peak reserved 1.0 MiB at entry 1" in report_command(path).stdout


def test_lines_and_nodes_are_named(save):
    text = report_command("--at", "peak", save(busy())).stdout
    assert "train.py:12" in text and "MmBackward0" in text and "before the history began" in text
    assert "unwind" not in report_command("--json", save(busy())).stdout


LIVE = {"size": 4096, "state": "active_allocated"}
WHOLE = [entry("segment_alloc", 0, 20 * MiB), entry("alloc", 0, 4 * MiB)]
CASES = {
    "segments alone": ([segment(0, 512, -512)], (1024, 1024, 512, 512)),
    "no history": ({"segments": [segment(0, 512)], "device_traces": []}, (512,) * 4),
    "no addresses": (
        {"segments": [{"total_size": MiB, "blocks": [LIVE, LIVE]}, {"blocks": (LIVE,)}]},
        (MiB + 4096, MiB + 4096, 12288, 12288),
    ),
    "no blocks": ([{"total_size": MiB, "allocated_size": 512}], (MiB, MiB, 512, 512)),
    "segments before any tensor": (
        {"device_traces": [[entry("segment_alloc", 40 * MiB, 2 * MiB), *WHOLE]]},
        (22 * MiB, 22 * MiB, 4 * MiB, 4 * MiB),
    ),
    "address 0": (
        {"device_traces": [[{**each, "addr": 0} for each in WHOLE]]},
        (20 * MiB, 20 * MiB, 4 * MiB, 4 * MiB),
    ),
    "unknown keys and actions": (
        {
            "new": [{"size": "large"}, {1, 2}, b"bytes", 2**80, -1.5, None],
            "device_traces": [[{"action": "new", "size": "any"}, *WHOLE]],
        },
        (20 * MiB, 20 * MiB, 4 * MiB, 4 * MiB),
    ),
    "wrapped inside a free": (
        {
            "segments": [segment(0, -2 * MiB)],
            "device_traces": [[entry("free_completed", 0, 512), *free(512, 1000)]],
        },
        (2 * MiB, 2 * MiB, 1024, 0),
    ),
    "one step of each free": (
        {"device_traces": [[*WHOLE, entry("free_completed", 0, 4 * MiB)]]},
        (20 * MiB, 20 * MiB, 4 * MiB, 0),
    ),
    "a rest too small to split off": (
        {
            "segments": [segment(0, -5 * MiB, 15 * MiB)],
            "device_traces": [[entry("alloc", 0, 4 * MiB), *free(0, 4 * MiB)]],
        },
        (20 * MiB, 20 * MiB, 20 * MiB, 15 * MiB),
    ),
    "shared entries": (
        {"device_traces": [[WHOLE[0], *[WHOLE[1], *free(0, 4 * MiB)] * 2000]]},
        (20 * MiB, 20 * MiB, 4 * MiB, 0),
    ),
    "sizes that PyTorch would not give": (
        {"device_traces": [[entry("segment_alloc", 0, 1000), entry("alloc", 0, 1000)]]},
        (1000,) * 4,
    ),
    "a history that stops early": (
        {"segments": [segment(40 * MiB, 512, -512)], "device_traces": [WHOLE]},
        (20 * MiB + 1024, 1024, 4 * MiB + 512, 512),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_totals(save, case):
    value, expected = CASES[case]
    report = read(save(value))
    assert levels(device(report)) == expected
    assert report["exact"] and report["findings"] == []


@pytest.mark.parametrize(("room", "cause"), [(MiB, "size"), (8192 * MiB, "limit")])
def test_a_failure_before_any_segment(save, room, cause):
    failure = {"action": "oom", "size": 1024 * MiB, "device_free": room}
    report = read(save({"segments": [], "device_traces": [[failure]]}))
    assert report["exact"] and [each["cause"] for each in report["findings"]] == [cause]


def test_a_long_graph_is_no_growth_once_a_pass_has_used_its_line(save):
    cell, engine = [frame("cell")], [frame("torch::autograd::Engine::evaluate_function()", "??", 0)]

    def sequence(length, **last):
        history = []
        for at in range(0, length * 64 * MiB, 64 * MiB):
            history += [entry("alloc", at, 32 * MiB, frames=cell)]
            history += [entry("alloc", at + 32 * MiB, 32 * MiB, frames=[frame("scratch")])]
            history += free(at + 32 * MiB, 32 * MiB, frames=cell)
        for at in range(0, length * 64 * MiB, 64 * MiB) if last else ():
            history += free(at, 32 * MiB, **last)
        return history

    for first, kinds in ([], ["growth"]), (sequence(4, frames=engine), []):
        history = [entry("segment_alloc", 0, 6400 * MiB), *first, *sequence(100)]
        findings = read(save({"device_traces": [history]}))["findings"]
        assert [each["kind"] for each in findings] == kinds


def test_devices_may_share_addresses(save):
    segments = [segment(0, 512, device=2), segment(0, 1024, device=3)]
    report = read(
        save({"segments": segments, "device_traces": [[], [], [], [entry("alloc", 0, 1000)]]})
    )
    assert {row["index"]: row["allocated"]["current"] for row in report["devices"]} == {
        2: 512,
        3: 1024,
    }


def test_a_history_added_in_one_batch(save):
    """As PyTorch's C++ pickler writes it, with no memo for dictionaries."""

    def text(word):
        return b"X" + len(word).to_bytes(4, "little") + word

    def allocation(number):
        fields = text(b"action"), text(b"alloc"), text(b"size"), b"K\1", text(b"addr")
        return b"}(" + b"".join(fields) + b"J" + (number * 512).to_bytes(4, "little") + b"u"

    history = b"".join(map(allocation, range(100_000)))
    path = save(b"\x80\2}" + text(b"device_traces") + b"](](" + history + b"ees.")
    assert device(read(path))["allocated"]["peak"] == 512 * 100_000


def test_strange_names_and_deep_stacks(save):
    frames = [frame("\x1b[2J\udc80\0end", "/home/me/\n.py"), *[frame("x" * 9000)] * 3000]
    path = save([segment(0, {**LIVE, "frames": frames})])
    assert device(read(path))["allocated"]["peak"] == 4096
    done = report_command("--full", path)
    assert done.returncode == 0 and "[2J" in done.stdout and "\x1b" not in done.stdout
