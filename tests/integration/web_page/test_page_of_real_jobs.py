"""Pages that the command exported from traces, in Chromium."""

import signal

import pytest
from integration.export.viewers import JOB, LONG, SUMMARY, record, report_of
from integration.web_page.browser import END, HOME, TAB
from integration.web_page.reading import (
    BLUE,
    BOXES,
    DANGER,
    PEAKS,
    ROLE,
    WHAT,
    exact_sizes,
    heights,
    labels,
    legend,
    tallest,
)
from support.harness import BUILD, MiB, named
from support.pytorch import counters, run_pytorch
from support.traces import trace_of

pytestmark = pytest.mark.slow


@pytest.mark.simulator
def test_pytorch_running_out_of_memory(run, browser, view):
    job = run_pytorch(run, "overreach.py", env={"MEMTRACK_LIMIT": "1000MiB"})
    reserved, allocated = counters(job)[0]["peaks"]
    page = view(trace_of(job))
    assert browser.texts(PEAKS)[:2] == [f"{n / MiB:.1f} MiB" for n in (reserved, allocated)]
    assert browser.text("#capacity") == f"{reserved / (1000 * MiB):.0%} of the limit of 1000.0 MiB"
    assert "limit 1000.0 MiB" in labels(browser)
    assert "overreach.py ran out of memory on cuda:0" in browser.text("#heading")
    assert "evaluate (overreach.py:23) could not get 256.0 MiB" in browser.texts("#cause dd")[0]
    cells = "[e.querySelector('.name').firstChild.data, e.cells[1].innerText]"
    rows = dict(browser.each("#breakdown tr", cells))
    assert list(rows)[0] == "used, as nvidia-smi shows it"
    assert (rows["context and kernels"], rows["weights"]) == ("400.0 MiB", "24.0 MiB")

    (failure,) = (each for each in job.report["findings"] if each["kind"] == "oom")
    roles = {name: size / MiB for name, size in named(failure["live"]["roles"]).items()}
    assert {name: legend(browser)[name] for name in roles} == pytest.approx(roles, abs=0.051)
    assert browser.texts(ROLE)[0].startswith("activations") and "weights" in browser.texts(ROLE)
    browser.click("#to-peak")
    assert sum(exact_sizes(browser)) == allocated
    assert browser.texts(WHAT)[0] == "evaluate"
    assert exact_sizes(browser)[0] // (256 * MiB) == 3  # a fourth would pass the limit
    assert "evaluate overreach.py:23" in browser.texts(BOXES)
    assert not any("_call_impl" in box for box in browser.texts(BOXES))
    browser.click("#unfold")
    assert any("_call_impl" in box for box in browser.texts(BOXES))

    assert {"steps", "scopes", "training", "× 256.0 MiB refused"} <= set(labels(browser))
    assert tallest(browser, DANGER) > 100
    assert browser.requests() == [page.as_uri()]


def test_a_peak_of_one_event_in_240000_is_drawn_and_opened(run, browser, view):
    view(record(run, LONG))
    assert dict(zip(browser.texts(WHAT), exact_sizes(browser))) == {
        "batch": 100 * MiB,
        "weights": 10 * MiB,
    }
    browser.press(*[TAB] * 6, "0", END)
    assert exact_sizes(browser) == [15 * MiB]
    drawn = sorted(filter(None, heights(browser, BLUE)))
    assert drawn[-1] / drawn[len(drawn) // 2] == pytest.approx(110 / 11, rel=0.15)
    browser.press(HOME, "p")
    assert sum(exact_sizes(browser)) == 110 * MiB


def test_a_heavy_rank_and_a_killed_one_come_first(run, browser, view):
    folder = run.folder / "ranks"
    endings = {3: "batch 50", 1: f"nap 500 signal_self {signal.SIGKILL:d}"}
    for rank in range(5):
        actions = f"device 0 weights 100 {endings.get(rank, '')}".split()
        run(JOB, *actions, env={"RANK": rank, "MEMTRACK_OUTPUT": folder}, status=None)
    view(folder)
    assert browser.texts("#rank-rows .rank > :first-child") == [
        f"rank {n}" for n in (3, 1, 0, 2, 4)
    ]
    first, second = browser.texts("#rank-rows .danger")
    assert first.startswith("+50.0 MiB in use") and second.endswith("killed")
    assert browser.texts(WHAT) == ["weights", "batch"]
    browser.click("#rank-rows .rank:last-child")
    assert browser.texts(WHAT) == ["weights"]


def test_a_summary_says_what_it_is_and_has_its_peak(run, browser, view):
    view(SUMMARY)
    assert "This trace is a summary" in browser.text("#findings")
    fullest = max(report_of(run, SUMMARY)["devices"], key=lambda row: row["reserved"]["peak"])
    assert sum(exact_sizes(browser)) == fullest["allocated"]["peak"]


def test_names_in_a_trace_stay_text(run, browser, view):
    names = ["</script><b id=x>", "<!--<script>", "/*DATA*/", "\"'&lt;\\", "__proto__", "модель"]
    run(BUILD / "integration/export/named", run.folder / "named.mtrace", *names, preload=())
    page = view(run.folder / "named.mtrace")
    assert browser.texts("#rows .line td:nth-child(5)") == names[::-1]
    assert browser.texts("#x") == []
    assert browser.requests() == [page.as_uri()]
