"""The guide's notebook, in JupyterLab and Chromium. TEST_PICTURE=PATH saves the guide's picture."""

import base64
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from integration.notebooks.kernels import variables_for
from integration.web_page.browser import Browser
from support.harness import CACHE, SIM

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

HOSTILE = "<img src=x onerror=alert(1)> $x^2$"
CELLS = [
    "%load_ext memtrack",
    """import memtrack, torch
layers = [m for _ in range(24) for m in (torch.nn.Linear(2048, 2048), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda()
batch = torch.ones(24_000, 2048, device="cuda")""",
    "%%memtrack\nloss = model(batch).sum()\nloss.backward()\nfeatures = batch * 2",
    "model(batch)",
    "loss = model(batch).sum()",
    "memtrack.holders()",
    "%memtrack free out",
    f"exec(compile('odd = torch.ones(2**27).cuda()', {HOSTILE!r}.join('a.'), 'exec'))\n%memtrack",
]


def wait_for(condition, what):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline, what
        time.sleep(0.2)
    return found


@pytest.fixture
def address(tmp_path, environments):
    """Of the notebook, on a server of its own."""
    cells = [
        {
            "cell_type": "code",
            "id": f"c{i}",
            "source": code,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for i, code in enumerate(CELLS)
    ]
    metadata = {"kernelspec": {"name": "test", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    (tmp_path / "train.ipynb").write_text(json.dumps(notebook))
    (profile := tmp_path / "ipython/profile_default").mkdir(parents=True)
    (profile / "ipython_config.py").write_text(
        "c.InteractiveShell.xmode = 'Minimal'"
    )  # for the picture
    variables = variables_for(tmp_path, environments / "jupyter", {"LD_LIBRARY_PATH": SIM})
    variables = {name: str(value) for name, value in {**os.environ, **variables}.items() if value}
    command = [
        CACHE / "jupyter/bin/python",
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
    ]
    command += [
        "--port=0",
        "--expose-app-in-browser",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
    ]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=tmp_path, env=variables, stderr=log, start_new_session=True
        )
    try:
        url = re.compile(r"(http://127.0.0.1:[1-9]\d*/lab)(\?token=\w+)")
        found = wait_for(lambda: url.search((tmp_path / "log").read_text()), "no server started")
        yield f"{found[1]}/tree/train.ipynb{found[2]}"
    finally:
        server.send_signal(signal.SIGTERM)  # it ends its kernel
        server.wait(60)


@pytest.fixture
def browser(tmp_path):
    browser = Browser(tmp_path / "chromium", hosts=["127.0.0.1"])
    yield browser
    browser.close()


def save_picture(browser, path):
    first, *_, last = browser.each(".jp-CodeCell", "e.getBoundingClientRect().toJSON()")[:5]
    clip = {
        "x": first["x"],
        "y": first["y"],
        "width": first["width"],
        "height": last["bottom"] - first["y"],
    }
    picture = browser.devtools("Page.captureScreenshot", clip={**clip, "scale": 1})["data"]
    Path(path).write_bytes(base64.b64decode(picture))


def test_tables_timelines_and_the_verdict_are_shown(address, browser):
    browser.post("/window/rect", width=1150, height=2600)
    browser.post("/url", url=address)
    notebook = "window.jupyterapp?.shell.currentWidget"
    is_idle = f"{notebook}?.sessionContext?.session?.kernel?.status == 'idle'"
    wait_for(lambda: browser.evaluate(is_idle), "the kernel did not start")
    browser.evaluate("jupyterapp.shell.collapseLeft()")
    for number in range(1, len(CELLS) + 1):
        browser.evaluate("void jupyterapp.commands.execute('notebook:run-cell-and-select-next')")
        wait_for(lambda n=number: f"[{n}]:" in browser.texts(".jp-InputPrompt"), f"cell {number}")
    wait_for(lambda: len(browser.texts(".memtrack")) == 4, "not all were shown")

    measured, verdict, holders, live = browser.each(".memtrack", "e.innerText")
    assert re.search(
        r"18[78]\.\d MiB\t<module>\tIn\[3\]:4\t1", measured
    )  # 24,000 * 2,048 * 4 bytes
    assert re.search(r"Cause\sOut\[4\]\S* holds .*\sRun\s%memtrack free Out\[4\]$", verdict, re.S)
    assert re.search(r"GiB\tOut\[4\]", holders)
    assert (
        f"a{HOSTILE}.:1" in live and browser.texts(".memtrack img, .memtrack mjx-container") == []
    )

    for width, height in browser.each(
        ".memtrack svg path", "[e.getBBox().width, e.getBBox().height]"
    ):
        assert width == 360 and 20 < height <= 44
    assert len(browser.texts(".memtrack svg")) == 3
    (traceback,) = browser.each("[data-mime-type$='stderr']", "e.getBoundingClientRect().bottom")
    assert 0 <= browser.each(".memtrack", "e.getBoundingClientRect().top")[1] - traceback < 40
    if "TEST_PICTURE" in os.environ:
        save_picture(browser, os.environ["TEST_PICTURE"])
