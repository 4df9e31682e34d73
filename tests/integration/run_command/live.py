"""Drives jobs while they run, and the command in a real terminal."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from support.harness import BUILD, LIBRARY, ON_GPU, SIM

MEMTRACK = BUILD / "memtrack"
JOB = [sys.executable, Path(__file__).with_name("job.py"), "device=0"]
PRELOAD = {"LD_PRELOAD": LIBRARY}


def eventually(look, holds=bool, timeout=30):
    """Returns the first thing seen that satisfies `holds`."""
    deadline = time.monotonic() + timeout
    while not holds(seen := look()):
        assert time.monotonic() < deadline, f"last seen:\n{seen}"
        time.sleep(0.02)
    return seen


def context_mapping(folder):
    """A file to map in place of the node that a real context maps. The simulator maps none."""
    node = folder / "dev/nvidia-uvm"
    node.parent.mkdir(exist_ok=True)
    node.write_bytes(bytes(4096))
    return node


def environment(changes):
    variables = {k: v for k, v in os.environ.items() if not k.startswith("MEMTRACK_")}
    if not ON_GPU:
        variables.update(LD_LIBRARY_PATH=SIM, CUDA_VISIBLE_DEVICES=None)
    return {k: str(v) for k, v in {**variables, **changes}.items() if v is not None}


class Background(subprocess.Popen):
    """A job in a session of its own, which ends with the `with` block."""

    def __init__(self, folder, *command, env=None):
        self.log = folder / f"log{len(list(folder.glob('log*')))}"
        self.log.mkdir()
        with open(self.log / "out", "w") as out, open(self.log / "err", "w") as err:
            super().__init__(
                [str(word) for word in command],
                cwd=folder,
                env=environment(env or {}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    def out(self):
        return (self.log / "out").read_text()

    def err(self):
        return (self.log / "err").read_text()

    def says(self, text):
        eventually(lambda: self.out() + self.err(), lambda seen: text in seen)

    def __exit__(self, *_):
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()


class Terminal(contextlib.AbstractContextManager):
    """A shell in a tmux server of our own."""

    def __init__(self, folder, columns=110, lines=24):
        assert shutil.which("tmux"), "run scripts/setup check"
        self.folder = folder
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", lines, "sh -i")
        self.shows("ready>")

    def tmux(self, *words):
        # The socket's path is relative, because an absolute one may be too long.
        return subprocess.run(
            ["tmux", "-S", "tmux.socket", *map(str, words)],
            cwd=self.folder,
            env=environment({"TMUX": None, "ENV": None, "PS1": "ready> ", "SHELL": "/bin/sh"}),
            check=True,
            stdout=subprocess.PIPE,
            text=True,
            timeout=30,
        ).stdout

    def enter(self, *command, then=""):
        self.tmux("send-keys", "-l", shlex.join(map(str, command)) + then + "\n")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, *texts):
        return eventually(self.screen, lambda screen: all(text in screen for text in texts))

    def __exit__(self, *_):
        self.tmux("kill-server")


def rows(screen):
    """{(rank, device): [state, reserved, its peak, allocated, its peak]} from `memtrack top`."""
    found = {}
    for words in (line[2:].split() for line in screen.splitlines()):
        if len(words) >= 12 and words[2].startswith("cuda:"):
            found[words[0], words[2]] = [
                words[3],
                *(size(*words[i : i + 2]) for i in (4, 6, 8, 10)),
            ]
    return found


def size(number, unit):
    return float(number) * 1024 ** ["B", "KiB", "MiB", "GiB"].index(unit)
