"""The page leads with what the text report leads with."""

import re

import pytest
from integration.export.viewers import JOB, LONG, command, record
from integration.web_page.reading import WHAT, exact_sizes, labels, legend
from support.harness import GiB, MiB
from support.pytorch import run_pytorch
from support.traces import SAMPLES, is_summary, trace_of

pytestmark = pytest.mark.slow

CARD = {"SIM_CAPACITY": 4 * GiB}
# It gets past the first failure, which is at its peak, and ends with the second.
PROBE = "device 0 batch 3000 refused 900 release 0 churn 2000"
TWO_FAILURES = f"{PROBE} weights 2000 refused 1800"


def flat(text):
    return " ".join(text.split())


def verdict(browser):
    return dict(zip(browser.texts("#cause dt"), browser.texts("#cause dd")))


@pytest.mark.parametrize("summary", [False, True], ids=["events", "summary"])
def test_it_has_the_words_of_the_text_and_opens_at_the_fatal_failure(run, browser, view, summary):
    actions = f"{LONG} {TWO_FAILURES}" if summary else TWO_FAILURES
    trace = record(run, actions, **CARD, MEMTRACK_TRACE_MAX="64KiB" if summary else None)
    assert is_summary(trace) == summary
    view(trace)
    text = flat(command(run, "report", trace).stdout)
    heading, lines = browser.text("#heading"), verdict(browser)
    assert heading.endswith("ran out of memory on cuda:0, asking for 1.8 GiB")
    assert text.startswith(f"memtrack: {heading} (pid")
    assert f"Cause {lines['Cause']} Fix {lines['Fix']} {lines['Note']} " in text
    assert "900.0 MiB" in lines["Note"]
    assert not {"Out of memory", "No findings."} & set(browser.texts("#findings b"))

    kept = 15 * MiB if summary else 0
    shown, written = (
        float(re.search(r"When it ran out \((\S+) s", each)[1])
        for each in (browser.text("#breakdown-title"), text)
    )
    assert shown == pytest.approx(written, abs=0.011)
    assert browser.text("#moment") == "Live at the failure"
    assert (browser.texts(WHAT), exact_sizes(browser)) == (["weights"], [2000 * MiB + kept])
    assert "× 1.8 GiB refused" in labels(browser)
    browser.click("#to-peak")
    assert sum(exact_sizes(browser)) == 3000 * MiB + kept
    browser.click("#to-failure")
    assert browser.text("#moment") == "Live at the failure"


def test_failures_that_the_job_got_past_take_one_line(run, browser, view):
    view(record(run, f"{PROBE} refused 5000 churn 2000", **CARD))
    assert browser.each("#heading, #to-failure", "e.hidden") == [True, True]
    (line,) = verdict(browser).values()
    assert line.startswith("Got past 2 failures")
    assert "Out of memory" not in browser.texts("#findings b")
    assert browser.text("#moment") == "Live at the peak"


def test_the_rank_and_the_device_that_failed_come_first(run, browser, view):
    folder = run.folder / "ranks"
    jobs = [PROBE, PROBE, "device 0 batch 2500 device 1 weights 100 refused 4000"]
    for rank, actions in enumerate(jobs):
        run(JOB, *actions.split(), env={**CARD, "RANK": rank, "MEMTRACK_OUTPUT": folder})
    view(folder)
    assert browser.text("#where").startswith("rank 2 · cuda:1")
    assert "ran out of memory on cuda:1" in browser.text("#heading")
    remarks = browser.texts("#rank-rows .rank > :last-child")
    assert ["out of memory" in remark for remark in remarks] == [True, False, False]
    browser.click("#rank-rows .rank:last-child")
    assert browser.each("#heading", "e.hidden") == [True]


def test_a_large_neighbour_is_mentioned(run, browser, view):
    view(record(run, "device 0 batch 100 nap 300 release 0", **CARD, SIM_OCCUPIED=2 * GiB))
    assert re.search(r"Other processes held up to 2.0 GiB", browser.text("#findings"))
    assert browser.each("#verdict", "e.hidden") == [True]


def test_a_server_has_its_budget_and_a_finding_its_advice(run, browser, view, request):
    trace = trace_of(run_pytorch(run, request.path.parent / "answer_requests.py", env=CARD))
    view(trace)
    rows = browser.each("#budget tr", "[...e.cells].map((cell) => cell.textContent)")
    assert [row[:2] for row in rows[:2]] == [["64.0 MiB", "weights"], ["256.0 MiB", "kv_cache"]]
    assert rows[-1][1] == "room left of 4.0 GiB"
    table = " ".join([browser.text("#budget-title"), *map(" ".join, rows)])
    assert table in flat(command(run, "report", trace).stdout)
    assert legend(browser)["kv_cache"] == 256
    assert browser.texts("#findings b") == ["Unused graph"]
    assert "torch.no_grad()" in browser.text("#findings li")


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_holders_are_listed_under_the_verdict(browser, view, kind):
    view(SAMPLES / f"v2-searched-{kind}.mtrace")
    rows = browser.each("#holders tr", "[...e.cells].map((cell) => cell.textContent)")
    names = [["600.0 MiB", "error"], ["100.0 MiB", "model"], ["50.0 MiB", "no variable"]]
    assert [row[:2] for row in rows] == names
    assert "2 tensors of float16[150, 1048576]" in rows[0][2]
    assert "error (in train) holds 600.0 MiB" in browser.text("#verdict")
