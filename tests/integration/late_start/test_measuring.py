"""What live(), measure() and report() say, as data, as text and as HTML."""

import itertools
import json
import re
from html.parser import HTMLParser

import pytest
from integration.python.conftest import DOWNLOADED, interpreter
from support.harness import MiB

pytestmark = pytest.mark.simulator


def results(job):
    return json.loads(job.stdout)


def sizes(rows):
    return [(row["device"], row["bytes"] // MiB, row["blocks"]) for row in rows]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize("version", ["own", *DOWNLOADED])
def test_live_is_of_the_present_and_not_of_the_peak(late, version):
    (live,) = results(late("measures.py", "live", python=interpreter(version)))
    assert sizes(live["data"]) == [(0, 64, 1), (1, 5, 1)]
    assert re.fullmatch(r"driver\.py:\d+", live["data"][0]["place"])
    assert re.search(
        r"^cuda:0  64.0 MiB in use now.*\n.*\n.*\n +64.0 MiB +allocate +driver", live["text"]
    )
    assert "cuda:1  5.0 MiB in use now" in live["text"]
    page = Page(live["html"])
    assert {"table", "svg"} <= page.tags and {"64.0 MiB", "5.0 MiB"} <= set(page.texts)


def test_a_report_on_request_has_both(late):
    running, last = late("measures.py", "live").stderr.split("memtrack:")[1:]
    peak, now = running.split("cuda:1")[0].split("Live now: 64.0 MiB in use, of 64.0 MiB reserved")
    assert re.search("500.0 MiB .*allocate", peak) and re.search("64.0 MiB 100% +allocate", now)
    assert "Live now" not in last


def test_measurements_nest_and_cover_all_threads(late):
    outer, inner = (each["data"] for each in results(late("measures.py", "nested")))
    assert (outer["start"], outer["peak"]) == (64 * MiB, 164 * MiB)
    assert (inner["start"], inner["peak"]) == (64 * MiB, 74 * MiB)
    assert (sizes(outer["kept"]), sizes(inner["kept"])) == ([(0, 66, 2)], [(0, 2, 1)])


def test_the_peak_is_of_the_device_that_was_used(late):
    (measured,) = results(late("measures.py", "on_another_device"))
    assert (measured["data"]["peak"], measured["data"]["kept"]) == (8 * MiB, [])
    assert "cuda:1  peak 8.0 MiB in use, 8.0 MiB above the start; nothing kept" in measured["text"]


def test_the_timeline_has_each_level_in_turn(late):
    levels = [
        level // MiB for level, _ in itertools.groupby(results(late("measures.py", "in_time")))
    ]
    assert levels[-3:] == [8, 0, 4]


def test_a_block_that_raises_is_measured(late):
    (measured,) = results(late("measures.py", "raising"))
    assert (measured["data"]["peak"], sizes(measured["data"]["kept"])) == (3 * MiB, [(0, 3, 1)])


def test_a_forked_child_measures_its_own(late):
    lines = late("measures.py", "forking").stdout.splitlines()
    assert [json.loads(line)[0]["data"]["peak"] for line in lines] == [2 * MiB, MiB]


def test_a_long_table_is_cut_and_its_names_stay_text(late):
    name = "x<img src=x onerror=y>\x1b[31m&amp;.py"
    (live,) = results(late("measures.py", "many_lines", name))
    assert [(row["place"], row["bytes"]) for row in live["data"]] == [
        (f"{name}:{line}", line * MiB) for line in range(50, 0, -1)
    ]
    assert re.search(f"{sum(range(32))}.0 MiB +31 others", live["text"])
    page, shown = Page(live["html"]), name.replace("\x1b", "\\x1b") + ":50"
    assert shown in live["text"] and shown in page.texts and "img" not in page.tags


def test_with_no_tracking_they_are_empty_and_say_why(late):
    live, holders, measured = results(late("measures.py", "untracked"))
    assert (live["data"], holders["data"], measured["data"]["peak"]) == ([], [], None)
    for result in live, holders, measured:
        assert "memtrack.start()" in result["text"] and "memtrack.start()" in result["html"]
