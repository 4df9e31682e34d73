"""Reads traces with the command, and takes them apart and makes them as the format's page says."""

import io
import json
import os
import struct
import subprocess
import zlib

from support.harness import BUILD, ROOT, hiding, on_platform

COMMAND = BUILD / "memtrack"
JOB = BUILD / "integration" / "trace" / "job"
SAMPLES = ROOT / "tests" / "integration" / "trace" / "samples"

HEADER = b"\x89MTRACE\n" + struct.pack("<I", 2)
PROCESS, TICK, CATALOG, EVENTS, SUMMARY = range(1, 6)
NAMES, BINARIES, FRAMES, NAMINGS, STACKS, SCOPES = range(6)
DEVICES_TAG, FINDINGS_TAG, VIEWS_TAG = 9, 10, 17


def report_command(*arguments, with_libdw=False, timeout=60):
    """Without libdw the command adds nothing to what the trace holds."""
    command = [COMMAND, "report", *arguments]
    env = {**os.environ, **({} if with_libdw else hiding("libdw"))}
    command, env = on_platform(command, env)
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=timeout)


def read(path, **options):
    done = report_command("--json", path, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def trace_of(job, pid=None):
    (path,) = job.output.glob(f"*.{pid or job.pid}.mtrace")
    return path


def without_native_lines(value):
    """Where it finds the binary, the command adds files and lines."""
    if isinstance(value, list):
        return [without_native_lines(item) for item in value]
    if not isinstance(value, dict):
        return value
    left_out = ("file", "line") if value.get("module") else ()
    return {key: without_native_lines(item) for key, item in value.items() if key not in left_out}


def check_traces_match_reports(job):
    assert len(job.reports) == len(list(job.output.glob("*.mtrace"))) > 0
    for report in job.reports:
        path = trace_of(job, report["process"]["pid"])
        assert read(path) == report
        assert without_native_lines(read(path, with_libdw=True)) == without_native_lines(report)


def chunks(data):
    """Yields (type, start, end) for each chunk."""
    start = len(HEADER)
    while start < len(data):
        kind, length = struct.unpack_from("<II", data, start)
        yield kind, start, start + 16 + length
        start += 16 + length


def is_summary(path):
    return any(kind == SUMMARY for kind, _, _ in chunks(path.read_bytes()))


def numbers(*values):
    packed = bytearray()
    for value in values:
        while value >= 128:
            packed.append(value & 127 | 128)
            value >>= 7
        packed.append(value)
    return bytes(packed)


def chunk(kind, payload, length=None):
    head = struct.pack("<III", kind, length or len(payload), zlib.crc32(payload))
    return head + struct.pack("<I", zlib.crc32(head)) + payload


def take_number(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) >= 128:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift


def record(*fields):
    """Each field is a tag, and a number or the bytes of a section."""
    return b"".join(
        numbers(2 * tag, value)
        if isinstance(value, int)
        else numbers(2 * tag + 1, len(value)) + value
        for tag, value in fields
    )


def fields_of(data):
    stream, fields = io.BytesIO(data), []
    while stream.tell() < len(data):
        key, value = take_number(stream), take_number(stream)
        fields.append((key >> 1, stream.read(value) if key & 1 else value))
    return fields


def payloads(data, wanted):
    return [data[start + 16 : end] for kind, start, end in chunks(data) if kind == wanted]


def process_chunk(end=0, pid=0, started=0, host=b"node.example", more=()):
    return chunk(PROCESS, record((3, pid), (4, started), (5, host), (7, end), *more))


def memtrack(*arguments, **options):
    command, env = on_platform([COMMAND, *arguments], os.environ)
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, **options)


def levels(row):
    """The peak and the end, of reserved and of allocated."""
    return tuple(
        row[key][when] for key in ("reserved", "allocated") for when in ("peak", "current")
    )
