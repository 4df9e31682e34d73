"""The manual hangs together."""

import re

import pytest
from integration.manual.manual import PAGES, README, anchors, links, prose
from support.harness import ROOT


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target.read_text()))

    assert [link for link in links(page.read_text()) if not resolves(link)] == []


def test_every_page_is_in_the_table_of_the_readme():
    table = README.read_text().partition("\n## Manual\n")[2]
    assert set(PAGES) - {ROOT / link for link in links(table)} == {README}


def test_the_source_files_that_are_named_exist():
    path = r"`((?:shim|tracker|tools|tests|scripts)/[a-z0-9_/.-]*)`"
    named = {name for page in PAGES for name in re.findall(path, prose(page.read_text()))}
    assert "shim/memtrack.h" in named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_nobody_is_told_to_install_by_bare_name():
    """The project is on no public index, so the name would fetch a stranger's package."""
    bare = re.compile(r"^\s*(\S+ -m )?pip3? install (-\S+ )*memtrack(\s|$)", re.M)
    assert [page.name for page in PAGES if bare.search(page.read_text())] == []
