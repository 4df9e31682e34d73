"""The HTML report in Chromium, used as a reader would use it."""

import re

import pytest
from integration.web_page.browser import DOWN, END, ENTER, ESCAPE, HOME, LEFT, RIGHT, SHIFT, TAB, UP
from integration.web_page.pages import FRAMES, RESERVED, SITES, MiB, process
from integration.web_page.reading import (
    BLUE,
    BOXES,
    DANGER,
    ORANGE,
    PEAKS,
    SIZE,
    WHAT,
    labels,
    plot_point,
    point,
    tallest,
)

pytestmark = pytest.mark.slow


def test_it_opens_with_the_answer_and_at_the_peak(browser, show):
    finding = {"kind": "oom", "device": "cuda:0", "bytes": MiB, "message": "No room."}
    failure = {"time": 45, "device": "cuda:0", "bytes": MiB}
    show(process(findings=[finding], failures=[failure], exact=False))
    assert browser.texts(PEAKS) == ["1000.0 MiB", "800.0 MiB", "25%"]
    sizes = browser.texts("#breakdown td:nth-child(2)")
    assert sizes == [f"{n}.0 MiB" for n in (1000, 700, 200, 100)]
    assert browser.texts("#findings b") == ["Out of memory", "Not exact", "Tip"]
    assert browser.text("#moment") == "Live at the peak"
    assert browser.texts(WHAT) == ["forward", "load", "connect"]
    assert browser.texts(SIZE) == ["500.0 MiB", "200.0 MiB", "100.0 MiB"]
    assert tallest(browser, DANGER) > 150


def test_many_findings_fold_and_do_not_hide_a_doubt(browser, show):
    findings = [{"kind": "leak", "device": "cuda:0", "bytes": 1, "message": "Lost."}] * 9
    show(process(findings=findings, exact=False))
    seen = "e.checkVisibility() && e.textContent"
    assert list(filter(None, browser.each("#findings b", seen))) == ["Leak"] * 2 + [
        "Not exact",
        "Tip",
    ]
    browser.click("#findings summary")
    assert browser.each("#findings b", seen).count("Leak") == 9


def test_steps_scopes_and_failures_are_marked_at_their_times(browser, show):
    failures = [{"time": 45, "device": f"cuda:{n}", "bytes": (n + 1) * MiB} for n in range(2)]
    show(process(failures=failures))
    written = labels(browser)
    second = (written["20 s"] - written["0 s"]) / 20
    times = {words: round((x - written["0 s"]) / second) for words, x in written.items()}
    assert [times[words] for words in ("step 1", "step 2", "evaluate")] == [10, 30, 80]
    assert [words for words in written if "refused" in words] == ["× 1.0 MiB refused"]
    assert "capacity 3.9 GiB" not in written
    browser.hover(plot_point(browser, 0.45))
    assert browser.texts("#tip div")[:3] == ["45.0 s · step 2", "", "1.0 MiB refused"]
    browser.hover(plot_point(browser, 0.9))
    assert browser.texts("#tip div")[:3] == ["90.0 s", "evaluate", ""]


def test_steps_too_many_to_name_are_joined(browser, show):
    marks = [[10 + n / 5, 10 * n] for n in range(1, 401)]
    show(process(steps=4000, stepWord="backward pass", stepMarks=marks))
    assert browser.text("#about").endswith("4,000 backward passes")
    names = [words.split()[-1] for words in labels(browser) if re.search(r"pass \d+–\d+$", words)]
    ranges = [tuple(map(int, name.split("–"))) for name in names]
    assert 3 < len(ranges) < 20
    assert [first for first, _ in ranges] == [1] + [last + 1 for _, last in ranges[:-1]]


def test_it_opens_on_the_busy_part_and_the_overview_moves_the_view(browser, show):
    show(process([(1, 0), *((60 + n / 10, n % 2 * 500) for n in range(101))]))
    start, end = map(float, re.findall(r"[\d.]+", browser.text("#range"))[:2])
    assert (start, end) == pytest.approx((60, 70), abs=0.6)
    browser.drag(point(browser, "#overview", 0.65), point(browser, "#overview", 0))
    assert browser.text("#range") == f"0.0 s to {end - start:.1f} s, of 100 s"


def test_a_drag_zooms_and_a_click_shows_that_moment(browser, show):
    show()
    browser.click("#zoom-all")
    browser.drag(plot_point(browser, 0.8), plot_point(browser, 0.2))
    assert browser.text("#range").startswith("20.0 s to 80.0 s")
    browser.drag(*[plot_point(browser, 0.6)] * 2)
    assert browser.text("#moment") == "Live at 50.000 s"
    assert browser.texts(WHAT) == ["load", "connect", "forward"]
    assert browser.texts("#legend b") == ["250.0 MiB", "100.0 MiB", "650.0 MiB"]
    browser.click("#to-peak")
    assert browser.texts(SIZE)[0] == "500.0 MiB"


def test_a_peak_of_a_microsecond_is_drawn_whole_and_can_be_clicked(browser, show):
    levels = [(n / 100, n % 9) for n in range(10_000)]
    show(process(sorted([*levels, (50.000001, 600), (50.000002, 0)])))
    browser.drag(*[plot_point(browser, 0.1)] * 2)
    assert browser.text("#moment") != "Live at the peak"
    assert tallest(browser, BLUE) / tallest(browser, ORANGE) == pytest.approx(8, abs=0.5)
    browser.drag(*[plot_point(browser, 0.501)] * 2)
    assert browser.text("#moment") == "Live at the peak"


def test_the_table_sorts_and_searches_and_framework_frames_unfold(browser, show):
    show()
    browser.click("#columns th:nth-child(3) button")
    assert browser.texts(WHAT) == ["connect", "forward", "load"]
    browser.click("#columns th:nth-child(3) button")
    assert browser.texts(WHAT) == ["load", "forward", "connect"]
    browser.press(*"/TORCH/module")
    assert browser.texts(WHAT) == ["forward"]
    assert browser.texts(f"{BOXES}.unmatched") == ["load model.py:5", "connect"]
    browser.click("#rows .line")
    assert browser.texts(".stack li")[1] == "+ 1 framework frame"
    browser.click(".stack button")
    assert browser.texts(".stack li")[1] == "_call_impl /lib/torch/module.py:1700"
    assert "_call_impl module.py:1700" not in browser.texts(BOXES)
    browser.click("#unfold")
    widths = dict(browser.each(BOXES, "[e.textContent, e.style.width]"))
    assert widths["_call_impl module.py:1700"] == "62.5%"


def test_only_an_installed_packages_wrappers_are_folded(browser, show):
    wrapper = "timed.<locals>.wrapper"
    files = ["/env/site-packages/tool/wrap.py", "/job/own.py"]
    frames = [*FRAMES, *([wrapper, file, 1, None, False] for file in files)]
    show(frames=frames, sites=[SITES[0], {**SITES[1], "frames": [2, 5, 6, 0]}, SITES[2]])
    assert [box for box in browser.texts(BOXES) if wrapper in box] == [f"{wrapper} own.py:1"]


def test_the_keyboard_alone_is_enough(browser, show):
    show()
    browser.press(*[TAB] * 6, RIGHT)
    assert browser.text("#moment") == "Live at 50.000 s"
    browser.press(HOME, LEFT)
    assert browser.texts(WHAT) == ["load", "connect"]
    browser.press(SHIFT + RIGHT)
    assert browser.text("#moment") == "Live at the peak"
    browser.press(END, "p", "0", "+")
    assert browser.text("#range").startswith("20.0 s to 70.0 s")
    browser.press(*[TAB] * 3, DOWN, DOWN, RIGHT, ENTER)
    assert browser.texts(WHAT) == ["load"]
    browser.press(ESCAPE, TAB, ENTER)
    assert browser.texts(WHAT) == ["connect", "load", "forward"]
    browser.press(*[TAB] * 5, ENTER)
    assert browser.texts(".stack li")[0] == "connect libnccl.so"


def test_the_outlier_of_1024_ranks_comes_first(browser, show):
    show(*(process([(1, 600 if rank == 777 else 300)], rank=rank) for rank in range(1024)))
    assert browser.text("#ranks-verdict").endswith("Look at rank 777: +300.0 MiB in use.")
    assert browser.each("#rank-strip i", "e.className").index("outlier") == 777
    assert browser.text("#where").startswith("rank 777 ")
    assert len(browser.texts("#rank-rows .outlier")) == 1
    browser.click("#rank-rows .rank:nth-child(2)")
    assert browser.texts(SIZE)[0] == "300.0 MiB"
    browser.press(END, UP)
    assert browser.text("#where").startswith("rank 1022 ")
    assert "rank 1018" in browser.texts("#rank-rows .rank > :first-child")
    assert len(browser.texts("#rank-rows svg")) < 40


def test_hundreds_of_outliers_fit_the_page(browser, show):
    show(*(process([(1, rank // 2)], rank=rank) for rank in range(1024)))
    assert len(browser.texts("#rank-strip .outlier")) > 500
    assert browser.each("#ranks", "e.scrollWidth <= e.clientWidth") == [True]


def test_like_ranks_stay_in_order_and_in_place(browser, show):
    notes = {2: ["A note."] * 5}
    show(*(process([(1, 300 + n)], rank=n, notes=notes.get(n, [])) for n in range(3)))
    assert browser.text("#ranks-verdict").endswith("All are within 10% of it.")
    assert browser.texts("#rank-rows .rank > :first-child") == ["rank 0", "rank 1", "rank 2"]
    assert browser.text("#where").startswith("rank 2 ")
    before = point(browser, "#rank-rows", 0)
    browser.click("#rank-rows .rank")
    assert point(browser, "#rank-rows", 0) == before


def test_devices_can_be_switched_and_may_be_missing(browser, show):
    first, second = (process([(1, held)])["devices"][0] for held in (300, 400))
    second.update(id="cuda:1", reservedPeak=2 * RESERVED)
    unused = {**first, "id": "cuda:2", "moments": [], "bands": [], "breakdown": [], "peakMoment": 0}
    show(process(devices=[first, second, unused]), process(devices=[], pid=8))
    assert browser.texts(SIZE)[0] == "400.0 MiB"
    browser.click("#devices button")
    assert browser.texts(SIZE)[0] == "300.0 MiB"
    browser.click("#devices button:last-child")
    assert browser.text("#shown") == "Nothing was in use."
    browser.click("#rank-rows .rank:last-child")
    assert browser.each("#empty, #answer", "e.hidden") == [False, True]


def test_a_trace_with_no_device_keeps_its_notes_and_does_not_hide_the_answer(browser, show):
    cut = process(devices=[], exact=False, notes=["cut short"], end="killed")
    show(cut, process(), process())
    assert browser.each("#empty, #answer", "e.hidden") == [True, False]
    browser.click("#rank-rows .outlier")
    assert browser.texts("#empty li") == ["Not exact Some totals may be wrong.", "Note cut short"]


def test_an_end_that_was_meant_is_named_and_is_no_outlier(browser, show):
    ends = ["exit", "exec", "dismissed", "dismissed", "signal"]
    show(*(process(rank=rank, end=end) for rank, end in enumerate(ends)))
    remark = "#rank-rows .{} > span:last-child"
    assert browser.texts(remark.format("outlier")) == ["ended by a signal"]
    others = ["", "ended by exec", "ended by its parent", "ended by its parent"]
    assert browser.texts(remark.format("rank"))[1:] == others


def test_the_theme_follows_the_system_until_it_is_switched(browser, show):
    show(scheme="dark")
    assert browser.each("body", "getComputedStyle(e).backgroundColor") == ["rgb(14, 17, 22)"]
    assert tallest(browser, BLUE) == 0
    browser.click("#theme")
    assert browser.each("body", "getComputedStyle(e).backgroundColor") == ["rgb(244, 245, 247)"]
    assert tallest(browser, BLUE) > 100


@pytest.mark.parametrize(
    "name", ["</script><img src=x onerror=alert(1)>\"'&amp;" + "W" * 2000, "__proto__"], ids=len
)
def test_names_stay_text(browser, show, name):
    job = process(command=name, host=name, notes=[name], heading=name)
    job["verdict"] = [{"title": "Cause", "text": name}]
    job["findings"] = [{"kind": "leak", "device": name, "bytes": 1, "message": name}]
    job["scopes"][0]["name"] = name
    (device,) = job["devices"]
    device.update(name=name, remedy=name, mentions=[{"title": None, "text": name}])
    device["budget"] = [{"title": None, "text": text} for text in ("Budget", f"1 B  all  {name}")]
    device["holders"] = [{"title": None, "text": text} for text in ("Held", f"1 B  {name}  all")]
    device["bands"][0]["owner"] = device["breakdown"][1]["label"] = name
    sites = [{**site, "what": name, "place": name, "owner": name} for site in SITES]
    show(job, job, frames=[[name, name, 1, name, False] for _ in FRAMES], sites=sites)
    browser.click("#rows .line")
    assert browser.text("#command") == browser.text(WHAT) == name
    assert browser.texts(".stack li")[0] == f"{name} {name}:1"
    assert browser.texts("img") == []
    assert max(browser.each("#breakdown tr", "e.offsetHeight")) < 100
    assert browser.each("html", "e.scrollWidth <= e.clientWidth") == [True]


def test_the_page_may_load_nothing_and_parse_no_markup(browser, show, tmp_path):
    show()
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0
    (tmp_path / "beside.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    load = "Object.assign(new Image(), {src: 'beside.svg'}).decode().then(() => 1, () => 0)"
    assert browser.evaluate(load) == 0
    with pytest.raises(AssertionError, match="TrustedHTML"):
        browser.evaluate("document.body.innerHTML = '<p>'")
    assert "Content Security Policy" in "".join(browser.errors())


def test_twenty_thousand_lines_make_a_small_document(browser, show):
    count = 20_000
    frames = [[f"f{n}", "a.py", n, None, False] for n in range(count)]
    sites = [{**SITES[0], "what": f"f{n}", "frames": [n, n % 10]} for n in range(count)]
    job = process([(1, 0)])
    job["devices"][0]["moments"][0]["changes"] = [v for n in range(count) for v in (n, n + 1, 1)]
    show(job, frames=frames, sites=sites)
    assert browser.evaluate("document.querySelectorAll('*').length") < 1000
    browser.click("#more")
    assert browser.text("#shown") == "60 of 20,000 lines, 190.7 MiB in all"
    browser.press(*"/f12345")
    assert browser.texts(WHAT) == ["f12345"]
