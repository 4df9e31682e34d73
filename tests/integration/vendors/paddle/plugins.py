"""Where the programs of this folder are, and what the tests share."""

import shutil
import struct
from collections import defaultdict

from support.harness import BUILD, CACHE, require
from support.traces import EVENTS, chunks, trace_of

PROGRAMS = BUILD / "integration" / "vendors" / "paddle"
ALLOC, FREE, DEVICE = 4, 6, 2
FIELDS = (
    "type",
    "flags",
    "lag",
    "size",
    "scope",
    "parent",
    "space",
    "device",
    "kind",
    "handle",
    "marks",
)


def wheel_python():
    return require(CACHE / "paddle" / "bin" / "python", "paddle")


def plugin_root(folder, *names):
    """A folder for CUSTOM_DEVICE_ROOT with these plug-ins in it."""
    (root := folder / "plugins").mkdir(exist_ok=True)
    for name in names:
        shutil.copy(PROGRAMS / f"{name}.so", root)
    return root


def slot(key, size):
    return (key * 0x9E3779B97F4A7C15 % 2**64 >> 40) % size


def number(stream):
    value = shift = 0
    for byte in stream:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            break
    return value


def events_of(job):
    """Decodes the trace as the format's page says."""
    data = trace_of(job).read_bytes()
    stream = iter(b"".join(data[a + 16 : b] for kind, a, b in chunks(data) if kind == EVENTS))
    guesses, addresses = defaultdict(lambda: defaultdict(int)), defaultdict(int)
    last = latest = earlier = since = 0
    for first in stream:
        event = guesses[slot((latest * 1000003 + earlier) * 1009 + since, 4096)]
        if first >> 5 == 7:
            number(stream)
        if first & 3 == 1:
            event["address"] = addresses[
                struct.unpack("<H", bytes([next(stream), next(stream)]))[0]
            ]
        elif first & 3:
            step = number(stream)
            last = (last + (step >> 1 ^ -(step & 1)) * (512 if first & 3 == 2 else 1)) % 2**64
            event["address"] = addresses[slot(last, 16384)] = last
        if first & 4:
            event["size"] = number(stream) * 512
        if first & 8:
            event["stack"] = number(stream)
        mask = number(stream) if first & 16 else 0
        event.update({name: number(stream) for bit, name in enumerate(FIELDS) if mask >> bit & 1})
        if event["stack"]:
            latest, earlier, since = event["stack"], latest, 0
        else:
            since = (since + 1) % 1009
        yield event.copy()
