"""Roles in the page's timeline and table, in Chromium."""

import pytest
from integration.web_page.browser import HOME
from integration.web_page.pages import ROLE_SITES, process, process_with_roles
from integration.web_page.reading import BLUE, ORANGE, ROLE, SIZE, WHAT, legend, tallest

pytestmark = pytest.mark.slow


def test_the_timeline_is_stacked_by_role_until_owners_are_asked_for(browser, show):
    show(process_with_roles(), sites=ROLE_SITES)
    others = {"nccl": 100, "pytorch, cached": 200}
    roles = {"weights": 200, "other tensors": 50, "activations": 400, "temporaries": 50}
    assert legend(browser) == {**roles, **others}
    assert tallest(browser, ORANGE) / tallest(browser, BLUE) == pytest.approx(2, abs=0.1)
    browser.click("#zoom-in")
    in_view = browser.text("#range")
    browser.click("#by-owner")
    assert legend(browser) == {"pytorch, tensors": 700, **others}
    assert tallest(browser, BLUE) / tallest(browser, ORANGE) == pytest.approx(7, abs=0.5)
    assert browser.text("#range") == in_view
    browser.click("#by-role")
    browser.evaluate("byId('plot').focus()")
    browser.press(HOME)
    assert legend(browser)["activations"] == 0


def test_a_line_has_its_roles_and_they_can_be_searched(browser, show):
    show(process_with_roles(), sites=ROLE_SITES)
    assert dict(zip(browser.texts(WHAT), browser.texts(ROLE))) == {
        "forward": "activations 80%, temporaries 10%, other tensors 10%",
        "load": "weights",
        "connect": "",
    }
    browser.press(*"/temporaries")
    assert (browser.texts(WHAT), browser.texts(SIZE)) == (["forward"], ["50.0 MiB"])


def test_a_job_without_roles_has_no_place_for_them(browser, show):
    show()
    assert browser.each("#stacking", "e.hidden") == [True]
    assert "Role" not in browser.texts("#columns th")


def test_a_rank_without_roles_is_shown_by_owner(browser, show):
    show(process_with_roles(rank=0), process(rank=1), sites=ROLE_SITES)
    assert "weights" in legend(browser)
    browser.click("#rank-rows .rank:last-child")
    assert "pytorch, tensors" in legend(browser)
