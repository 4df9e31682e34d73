"""The page of PyTorch's snapshots."""

import pickle

import pytest
from support.snapshots import busy

pytestmark = pytest.mark.slow


def test_each_is_known_by_its_file(view, browser, tmp_path):
    folder = tmp_path / "snapshots"
    folder.mkdir()
    (folder / "busy.pickle").write_bytes(pickle.dumps(busy()))
    (folder / "still.pickle").write_bytes(pickle.dumps(busy()["segments"]))
    view(folder)
    text = browser.evaluate("document.body.innerText")
    assert "busy.pickle" in text and "still.pickle" in text and "82.0 MiB" in text
    assert "PyTorch snapshot" in browser.text("#about") and "pid" not in text
