"""Reads the README and docs/: their headings, links and fenced blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

from support.harness import ROOT

README = ROOT / "README.md"
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
HEADING = re.compile(r"^#+ (.*)", re.M)


@dataclass
class Block:
    page: Path
    section: str  # the anchor of the heading above it
    commands: list


def prose(text):
    return FENCED.sub("", text)


def anchors(text):
    """As GitHub makes them from the headings."""
    headings = HEADING.findall(prose(text))
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(text):
    """The targets of the relative ones."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(text)))
    return [target for target in targets if "://" not in target]


def fenced(page, language):
    """The text of each block in that language; "" gives the samples of output."""
    return [text for found, text in FENCED.findall(page.read_text()) if found == language]


def shell_blocks(page):
    text = page.read_text()
    for match in FENCED.finditer(text):
        if match[1] in ("sh", "bash", "shell", "console"):
            lines = re.sub(r"\\\n\s*", "", match[2]).splitlines()
            commands = [re.sub(r"(^|\s)#.*", "", line).strip() for line in lines]
            yield Block(page, anchors(text[: match.start()])[-1], list(filter(None, commands)))
