import pytest
from integration.export.viewers import export
from integration.web_page.browser import Browser
from integration.web_page.pages import process, write_page


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []


@pytest.fixture
def show(browser, tmp_path):
    def call(*processes, scheme="light", **tables):
        browser.open(write_page(tmp_path / "page.html", processes or [process()], **tables), scheme)

    return call


@pytest.fixture
def view(run, browser):
    def call(traces):
        page, _ = export(run, "html", traces)
        browser.requests()
        browser.open(page)
        return page

    return call
