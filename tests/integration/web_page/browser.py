"""Drives headless Chromium through WebDriver, with real pointer and key events."""

import json
import os
import re
import shutil
import signal
import subprocess
import urllib.error
import urllib.request

from support.harness import require

TAB, ENTER, SHIFT, ESCAPE, END, HOME, LEFT, UP, RIGHT, DOWN = map(
    chr, (0xE004, 0xE007, 0xE008, 0xE00C, *range(0xE010, 0xE016))
)
ARGUMENTS = [
    "--headless=new",
    "--no-sandbox",  # which cannot start as root, or in most containers
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-smooth-scrolling",
    "--no-proxy-server",
    "--window-size=1300,1500",
]


def move_to(place):
    return {"type": "pointerMove", "x": round(place[0]), "y": round(place[1]), "duration": 0}


class Browser:
    def __init__(self, folder, hosts=()):
        """It can reach only `hosts`."""
        rules = ", ".join(["MAP * ~NOTFOUND", *(f"EXCLUDE {host}" for host in hosts)])
        own = [f"--user-data-dir={folder}", f"--host-resolver-rules={rules}"]
        program = require(shutil.which("chromedriver") or folder / "chromedriver", "browser")
        self.driver = subprocess.Popen(
            [program, "--port=0"], stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        options = {
            "goog:chromeOptions": {"args": [*ARGUMENTS, *own]},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }
        try:
            lines = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
            self.url = f"http://127.0.0.1:{next(filter(None, lines))[1]}/session"
            self.url += "/" + self.post("", capabilities={"alwaysMatch": options})["sessionId"]
        except BaseException:
            self.close()
            raise

    def close(self):
        os.killpg(self.driver.pid, signal.SIGKILL)
        self.driver.wait()
        self.driver.stdout.close()

    def post(self, path, **body):
        try:
            with self.opener.open(self.url + path, json.dumps(body).encode(), 120) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def devtools(self, command, **parameters):
        return self.post("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, path, scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.devtools("Emulation.setEmulatedMedia", features=features)
        self.post("/url", url=path.as_uri())

    def errors(self):
        """Exceptions, and whatever the page's policy refused, since the last call."""
        log = self.post("/se/log", type="browser")
        return [entry["message"] for entry in log if entry["level"] == "SEVERE"]

    def requests(self):
        """The address of everything that a file's page has asked for since the last call."""
        log = self.post("/se/log", type="performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        asked = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return [each["request"]["url"] for each in asked if each["documentURL"].startswith("file:")]

    def evaluate(self, expression, *arguments):
        return self.post("/execute/sync", script=f"return {expression}", args=arguments)

    def each(self, selector, expression):
        """The expression's value for each element `e` that matches."""
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{found}.map((e) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def click(self, selector):
        (found,) = self.post("/element", using="css selector", value=selector).values()
        self.post(f"/element/{found}/click")

    def press(self, *keys):
        """A key of several characters is a chord, such as SHIFT + LEFT."""
        actions = [
            {"type": kind, "value": each}
            for chord in keys
            for kind in ("keyDown", "keyUp")
            for each in chord
        ]
        self.post("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def use_mouse(self, *actions):
        self.post("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def hover(self, place):
        self.use_mouse(move_to(place))

    def drag(self, start, end):
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.use_mouse(move_to(start), down, move_to(end), up)

    def screenshot(self):
        """A PNG, in base 64."""
        return self.devtools("Page.captureScreenshot")["data"]
