"""The HTML report of 50 million events: its size, and how soon Chromium shows it."""

import re
import shutil
import statistics
import subprocess
import time

from bench.figures import AT_MOST, Figure
from bench.streams import make_traces
from integration.export.page_data import check_device, data_of
from integration.web_page.browser import Browser
from support.harness import GiB, MiB
from support.traces import COMMAND

EVENTS = 50_000_000
SHAPES = [(1, 200), (1, 100_000), (16, 20_000), (1024, 200)]  # ranks, sites
# Since the navigation began. A second frame starts only once the first has been drawn.
WHEN_DRAWN = """new Promise((resolve) => requestAnimationFrame(() =>
    requestAnimationFrame(() => resolve(performance.now() / 1000))))"""


def export(folder, ranks, sites):
    """Returns the page, the highest rank's peak, and the seconds that the command took."""
    traces, path = folder / "traces", folder / f"{ranks}-{sites}.html"
    peaks = [peak for _, peak in make_traces(traces, "training", EVENTS // ranks, ranks, sites)]
    start = time.monotonic()
    subprocess.run([COMMAND, "export", "--format", "html", "-o", path, traces], check=True)
    seconds = time.monotonic() - start
    shutil.rmtree(traces)
    for process, peak in zip(data_of(path)["processes"], peaks, strict=True):
        (device,) = process["devices"]
        assert "activations" in device["roles"]
        check_device(device, device["reservedPeak"], peak)
    return path, max(peaks), seconds


def seconds_to_open(profile, path, peak):
    """In a new browser, so that nothing is cached."""
    profile.mkdir()
    browser = Browser(profile)
    try:
        browser.evaluate(WHEN_DRAWN)  # so that its own start is over
        browser.open(path)
        seconds = browser.evaluate(WHEN_DRAWN)
        shown = re.findall(r"([\d.]+) GiB", browser.text("#answer"))
        assert any(abs(float(size) - peak / GiB) <= 0.051 for size in shown), shown
        assert browser.texts("#rows .line") and browser.texts("#flame button")
        assert browser.errors() == []
        return seconds
    finally:
        browser.close()


def page(folder):
    for ranks, sites in SHAPES:
        path, peak, took = export(folder, ranks, sites)
        name = f"page, {ranks:,} x {EVENTS // ranks:,} events, {sites:,} sites"
        yield Figure(f"{name}: MiB (made in {took:.1f} s)", path.stat().st_size / MiB, AT_MOST, 10)
        times = [seconds_to_open(folder / f"{path.stem}.{turn}", path, peak) for turn in range(3)]
        spread = min(times), max(times)
        yield Figure(f"{name}: seconds to open", statistics.median(times), AT_MOST, 2, spread)
