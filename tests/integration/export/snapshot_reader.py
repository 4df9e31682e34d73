"""Reads a snapshot with Python's pickle, and with PyTorch's viewer page in Chromium."""

import base64
import pickle
import re

from integration.export.viewers import export, levels, reported
from support.harness import CACHE, require

ACTIONS = {
    "allocated": ({"alloc"}, "free_completed"),
    "reserved": ({"segment_alloc", "segment_map"}, "segment_free"),
}
# The viewer's own functions, on the snapshot that its own unpickler has read.
DRAWN = """((snapshot, device) => {
    const levels = (segments) => {
        const { max_at_time } = process_alloc_data(snapshot, device, segments, 100);
        return max_at_time.reduce((a, b) => Math.max(a, b), 0);
    };
    const events = snapshot.device_traces[device].length, stride = Math.ceil(events / 40);
    const outer = d3.select(document.createElement("div"));
    const history = MemoryView(outer, StackInfo(outer), snapshot, device), states = [];
    for (let index = (events - 1) % stride; index < events; index += stride)
        states.push([index, ...history.draw(index)]);
    return { reserved: levels(true), allocated: levels(false), states };
})(snapshot_cache.export, arguments[0])"""


def snapshot_of(run, *words):
    path, said = export(run, "pytorch", *words)
    return pickle.loads(path.read_bytes()), said


def changes(events, begin, end):
    live = {}
    for event in events:
        if event["action"] in begin:
            assert event["addr"] not in live and event["addr"] < 1 << 53
            live[event["addr"]] = event["size"]
            yield event["size"]
        elif event["action"] == end:
            assert live.pop(event["addr"]) == event["size"]
            yield -event["size"]


def totals(snapshot, number):
    """By the events; the segments must be where those end."""
    events = snapshot["device_traces"][number]
    found = {measure: levels(changes(events, *actions)) for measure, actions in ACTIONS.items()}
    reserved = allocated = 0
    for segment in (each for each in snapshot["segments"] if each["device"] == number):
        at = segment["address"]
        for block in segment["blocks"]:
            assert block["address"] == at
            at += block["size"]
            allocated += block["size"] * (block["state"] == "active_allocated")
        assert at == segment["address"] + segment["total_size"]
        reserved += segment["total_size"]
    assert (reserved, allocated) == (found["reserved"]["current"], found["allocated"]["current"])
    return found


def check_totals(snapshot, report):
    for row in report["devices"]:
        assert totals(snapshot, row["index"]) == {each: reported(row, each) for each in ACTIONS}


def open_viewer(browser, path):
    """The page takes d3 from a local file in place of the network, and is otherwise unchanged."""
    viewer = require(CACHE / "memory_viz/MemoryViz.js", "readers").read_text()
    page = path.with_suffix(".html")
    page.write_text(f"""<!doctype html><meta charset="utf-8"><body>
        <script src="{require(CACHE / "d3/d3.js", "readers").as_uri()}"></script>
        <script>const {{ axisLeft, scaleLinear, zoom, zoomIdentity, brushX }} = d3;</script>
        <script>{re.sub(r"(?m)^(import .*|export )", "", viewer)}</script>""")
    browser.open(page)
    encoded = base64.b64encode(path.read_bytes() + bytes(-path.stat().st_size % 3)).decode()
    files = [{"name": "export", "base64": encoded}]
    browser.evaluate("add_local_files(arguments[0], 'Active Memory Timeline')", files)


def check_viewer(browser, path, report):
    open_viewer(browser, path)
    snapshot = pickle.loads(path.read_bytes())
    for row in (each for each in report["devices"] if each["reserved"]["peak"]):
        drawn = browser.evaluate(DRAWN, row["index"])
        events = snapshot["device_traces"][row["index"]]
        events = [event for event in events if event["action"] != "free_requested"]
        assert drawn["allocated"] == row["allocated"]["peak"]
        if not any(event["action"] == "segment_map" for event in events):
            assert drawn["reserved"] == row["reserved"]["peak"]
        # The viewer works backwards from the segments, and this forwards through the events.
        for index, *state in drawn["states"]:
            so_far = events[: index + 1]
            assert state == [sum(changes(so_far, *ACTIONS[m])) for m in ("reserved", "allocated")]
    assert browser.errors() == []
