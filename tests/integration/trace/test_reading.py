"""Cut, damaged and oversized traces."""

import bz2
import gzip
import json
import lzma
import os
import platform
import struct
import time

import pytest
from support.harness import MiB, device
from support.traces import (
    CATALOG,
    DEVICES_TAG,
    EVENTS,
    HEADER,
    NAMES,
    PROCESS,
    SAMPLES,
    STACKS,
    SUMMARY,
    chunk,
    chunks,
    numbers,
    process_chunk,
    read,
    record,
    report_command,
)

KINDS = pytest.mark.parametrize(
    "kind", ["v1-small-events", "v1-small-summary", "v2-small-events", "v2-small-summary"]
)
FIGURES = ["process", "events", "devices", "findings"]


def sample(kind):
    return (SAMPLES / f"{kind}.mtrace").read_bytes()


def report_on_each(folder, variants):
    """One run of the command, for speed. The files are named by their place in the list."""
    paths = [folder / f"{number:05}.mtrace" for number in range(len(variants))]
    for path, data in zip(paths, variants):
        path.write_bytes(data)
    done = report_command("--json", *paths)
    return done, json.loads(done.stdout)["processes"]


@KINDS
def test_cut_at_any_byte_it_opens_to_the_last_whole_chunk(tmp_path, kind):
    data = sample(kind)
    done, reports = report_on_each(tmp_path, [data[:length] for length in range(1, len(data))])
    assert (done.returncode, done.stderr, len(reports)) == (0, "", len(data) - 1)
    reports = dict(enumerate(reports, 1))
    ends = [1] + [end for _, _, end in chunks(data)]
    for length, report in reports.items():
        whole = reports[max(end for end in ends if end <= length)]
        assert (report["devices"], report["events"]) == (whole["devices"], whole["events"])
        assert report["process"]["end"] == "killed"
        assert any("cut short" in note for note in report["notes"])
        assert length in ends or not report["exact"]
    ends_of_figures = [end for what, _, end in chunks(data) if what in (EVENTS, SUMMARY)]
    counts = [reports[end]["events"]["recorded"] for end in ends_of_figures]
    assert counts == ([20, 28, 37] if kind.endswith("events") else [37])


@KINDS
@pytest.mark.parametrize("zeros", ["one", "to its length", "a page more"])
def test_a_tail_of_zeros_from_any_byte_reads_as_a_cut(tmp_path, kind, zeros):
    data = sample(kind)
    starts = range(1, len(data.rstrip(b"\0")))
    sizes = {"one": 0, "to its length": len(data), "a page more": len(data) + 4096}
    crashed = [(data[:start] + b"\0").ljust(sizes[zeros], b"\0") for start in starts]
    done, reports = report_on_each(tmp_path, crashed)
    assert (done.returncode, done.stderr) == (0, "")
    intact = [len(os.path.commonprefix([data, variant])) for variant in crashed]
    _, cuts = report_on_each(tmp_path, [data[:length] for length in intact])
    for variant, report, cut in zip(crashed, reports, cuts, strict=True):
        assert [report[key] for key in FIGURES] == [cut[key] for key in FIGURES]
        assert report["process"]["end"] == "killed"
        assert data.startswith(variant) or not report["exact"]


def test_zeros_after_the_last_word_change_nothing(tmp_path):
    (tmp_path / "whole").write_bytes(sample("v2-small-events"))
    (tmp_path / "padded").write_bytes(sample("v2-small-events") + bytes(3 * MiB))
    assert read(tmp_path / "padded") == read(tmp_path / "whole")


@KINDS
@pytest.mark.parametrize("bits", [0x04, 0xFF])
def test_any_changed_byte_is_refused(tmp_path, kind, bits):
    data = sample(kind)
    variants = [data[:i] + bytes([data[i] ^ bits]) + data[i + 1 :] for i in range(len(data))]
    if data.endswith(b"\0"):  # damage before a last zero looks like a crash
        variants = [variant + b"\1" for variant in variants]
    done, reports = report_on_each(tmp_path, variants)
    assert (done.returncode, reports) == (2, [])
    lines = done.stderr.splitlines()
    assert len(lines) == len(data)
    for at, line in enumerate(lines):
        cause = "not a memtrack trace" if at < 8 else "version" if at < 12 else "checksum"
        assert f"{at:05}.mtrace" in line and cause in line


START = HEADER + process_chunk()
ONE_EVENT = chunk(EVENTS, b"\0")
HEADER_1 = HEADER[:8] + struct.pack("<I", 1)
NO_DEVICES_1 = numbers(1, 0, 0, 0, 0, 0, 0, 0, 0)  # a summary, up to its count of devices


def start_1(host=b"node.example"):
    return HEADER_1 + chunk(PROCESS, numbers(0, 0, 0, 0, 0, len(host)) + host + numbers(0, 0, 0))


def summary(*fields):
    return START + chunk(SUMMARY, record(*fields))


def catalog(table, entries, first=1):
    return START + chunk(CATALOG, numbers(table, first) + entries)


REFUSED = {
    "newer version": (lambda: HEADER[:8] + struct.pack("<I", 3), "newer memtrack"),
    "JSON": (lambda: b'{"schema": 1}', "looks like JSON"),
    "empty": (lambda: b"", "is empty"),
    "only zeros": (lambda: bytes(MiB), "is empty: it holds only zeros"),
    "zeros in the middle": (lambda: START + bytes(MiB) + ONE_EVENT, "damaged"),
    "gzip": (lambda: gzip.compress(START), "unpack it with gunzip"),
    "xz": (lambda: lzma.compress(START), "unpack it with unxz"),
    "bzip2": (lambda: bz2.compress(START), "unpack it with bunzip2"),
    "a program": (lambda: b"\x7fELF" + bytes(100), "not a memtrack trace"),
    "no process": (lambda: HEADER + ONE_EVENT, "damaged"),
    "after the end": (lambda: START + process_chunk(end=1) + ONE_EVENT, "damaged"),
    "half an event": (lambda: START + chunk(EVENTS, b"\x10"), "damaged"),
    "entries left out": (lambda: catalog(NAMES, numbers(0, 1) + b"a", first=2), "damaged"),
    "huge chunk": (lambda: START + chunk(EVENTS, b"", length=16 * MiB + 1), "limit of 16 MiB"),
    "huge id": (lambda: catalog(NAMES, numbers(1 << 21, 1) + b"a"), "limit"),
    "huge name": (lambda: catalog(NAMES, numbers(0, 65537) + b"a" * 65537), "damaged"),
    "huge stack": (lambda: catalog(STACKS, numbers(0, 0, 1 << 30)), "damaged"),
    "short stack": (lambda: catalog(STACKS, numbers(0, 0, 4, 0, 0, 0, 1 << 30)), "damaged"),
    "one name a million times": (lambda: catalog(NAMES, (b"\0\1a") * 10**6), "damaged"),
    "many devices": (lambda: summary(*[(DEVICES_TAG, b"")] * 257), "damaged"),
    "a section past its record": (lambda: summary((DEVICES_TAG, numbers(13, 9))), "damaged"),
    "a number for a section": (lambda: summary((DEVICES_TAG, 1)), "damaged"),
    "dismissed at exit": (lambda: START + process_chunk(end=1, more=[(9, 1)]), "damaged"),
    "format 1, huge host": (lambda: start_1(b"h" * 72), "damaged"),
    "format 1, many devices": (
        lambda: start_1() + chunk(SUMMARY, NO_DEVICES_1 + numbers(1 << 40)),
        "damaged",
    ),
    "format 1, half a summary": (
        lambda: start_1() + chunk(SUMMARY, NO_DEVICES_1 + numbers(0)),
        "damaged",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_the_cause(tmp_path, name):
    make, cause = REFUSED[name]
    path = tmp_path / "a.mtrace"
    path.write_bytes(make())
    done = report_command(path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr.partition("a.mtrace")[2]


@pytest.mark.parametrize(
    "make",
    [
        lambda: catalog(NAMES, numbers(0, 65536) + b"a" * 65536),
        lambda: catalog(NAMES, numbers(1_000_000, 1) + b"a"),
        lambda: summary(*[(DEVICES_TAG, b"")] * 256),
        lambda: summary((DEVICES_TAG, record(*((15, record((1, n))) for n in range(5000))))),
    ],
    ids=["name", "id", "devices", "owners"],
)
def test_what_is_just_within_the_limits_opens(tmp_path, make):
    (tmp_path / "a").write_bytes(make() + process_chunk(end=1))
    assert read(tmp_path / "a")["process"]["end"] == "exit"


def test_a_fifo_in_a_folder_is_named_and_hides_nothing(tmp_path):
    os.mkfifo(tmp_path / "a.mtrace")
    (tmp_path / "b.mtrace").write_bytes(sample("v2-small-events"))
    done = report_command("--json", tmp_path)
    assert done.returncode == 2
    assert "a.mtrace" in done.stderr and "not a regular file" in done.stderr
    (report,) = json.loads(done.stdout)["processes"]
    assert device(report)["reserved"]["peak"] == 124 * MiB


@pytest.mark.parametrize(
    ("here", "age", "end"),
    [(True, 0, "running"), (True, 10**9, "killed"), (False, 0, "running"), (False, 60, "killed")],
    ids=["alive", "pid used again", "elsewhere and fresh", "elsewhere and silent"],
)
def test_how_a_trace_with_no_last_word_ends(tmp_path, here, age, end):
    host = platform.node().encode() if here else b"node.example"
    started = time.time_ns() - age * 10**9
    (tmp_path / "a").write_bytes(HEADER + process_chunk(0, os.getpid(), started, host))
    assert read(tmp_path / "a")["process"]["end"] == end


EXEC = process_chunk(end=4)


@pytest.mark.parametrize(
    ("rest", "end"),
    [
        (b"", "exec"),
        (ONE_EVENT, "killed"),
        (ONE_EVENT[:-1], "killed"),
        (bytes(100), "killed"),
        (ONE_EVENT + process_chunk(end=1), "exit"),
        (ONE_EVENT + EXEC, "exec"),
    ],
    ids=["nothing", "an event", "half a chunk", "zeros", "an exit", "another exec"],
)
def test_whatever_follows_an_exec_shows_that_it_failed(tmp_path, rest, end):
    (tmp_path / "a").write_bytes(START + EXEC + rest)
    assert read(tmp_path / "a")["process"]["end"] == end


@pytest.mark.slow
def test_a_trace_with_more_than_sixteen_million_live_blocks_opens(tmp_path):
    """Each event after the first few is guessed whole, but for a step in its address."""
    first = numbers(16 | 8 | 4 | 2, 2, 1, 1, 1 | 1 << 7, 4, 1)  # 512 bytes, of stack 1, on device 1
    more = chunk(EVENTS, numbers(2, 2) * (1 << 20))
    (tmp_path / "a").write_bytes(START + chunk(EVENTS, first * 3) + more * 16 + process_chunk(1))
    report = read(tmp_path / "a", timeout=600)
    assert report["exact"] and report["devices"][0]["reserved"]["peak"] == 512 * ((1 << 24) + 3)
