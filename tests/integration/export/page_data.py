"""Reads the data out of an HTML report, and checks what must hold for any trace."""

import json
import re
from collections import Counter

MOST_BYTES = 10 << 20
OTHERS, NOT_KEPT = "other lines", "lines that the summary does not keep"


def data_of(path):
    """A browser leaves a script, or changes how it reads it, only at a '<'."""
    text = path.read_bytes().decode()
    block, after = re.search(r'id="data">([^<]*)(.{9})', text).groups()
    assert after == "</script>"
    return json.loads(block)


def totals(device, moment):
    """(reserved, allocated)"""
    parts = zip(device["bands"], moment["bands"], strict=True)
    return sum(moment["bands"]), sum(size for band, size in parts if band["part"] != "cached")


def replay(device):
    """Yields each moment with {site's number: (bytes, blocks)}, which the next one changes."""
    live = {}
    for moment in device["moments"]:
        changes = iter(moment["changes"])
        for site, size, blocks in zip(changes, changes, changes, strict=True):
            live[site] = size, blocks
            if not size:
                del live[site]
        yield moment, live


def by_name(data, live):
    named = {}
    for site, (size, blocks) in live.items():
        before = named.get(name := data["sites"][site]["what"], (0, 0))
        named[name] = before[0] + size, before[1] + blocks
    return named


def roles_at(device, moment):
    sizes = zip(device["roles"], moment.get("roles", []), strict=True)
    return {role: size for role, size in sizes if size}


def by_role(data, live):
    roles = Counter()
    for site, (size, _) in live.items():
        roles[data["sites"][site].get("role")] += size
    del roles[None]
    return roles


def live_at_peak(data, device):
    peak = device["moments"][device["peakMoment"]]
    return next(by_name(data, live) for moment, live in replay(device) if moment is peak)


def check_device(device, reserved_peak, allocated_peak):
    """Returns each moment's totals."""
    levels = [totals(device, moment) for moment in device["moments"]]
    assert (device["reservedPeak"], device["allocatedPeak"]) == (reserved_peak, allocated_peak)
    assert tuple(map(max, zip(*levels))) == (reserved_peak, allocated_peak)
    assert levels[device["peakMoment"]][1] == allocated_peak
    times = [moment["time"] for moment in device["moments"]]
    assert times == sorted(times)
    for (_, live), (_, allocated) in zip(replay(device), levels):
        assert sum(size for size, _ in live.values()) == allocated
    for moment in device["moments"] if device["roles"] else []:
        parts = zip(device["bands"], moment["bands"])
        assert sum(moment["roles"]) == sum(n for band, n in parts if band["part"] == "tensors")
    return levels
