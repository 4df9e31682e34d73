"""Lays out what the module returns: as text, and as HTML for a notebook."""

from __future__ import annotations

import html
import math
from typing import Any, NamedTuple

MOST_ROWS = 20
BARS, BAR_LEVELS = 32, " ▁▂▃▄▅▆▇█"
CHART_WIDTH, CHART_HEIGHT = 360, 44
# A grey and a blue that show on light and dark themes alike.
COLOURS = {"reserved": "#8885", "allocated": "#2a78d6"}


class Section(NamedTuple):
    """One device's part. The first cell of a row is its bytes."""

    title: str
    device: dict[str, Any] | None  # with its timelines
    headings: tuple[str, ...]
    rows: list[tuple[Any, ...]]


def size(count: int) -> str:
    amount = float(count)
    for unit in "B", "KiB", "MiB", "GiB", "TiB":
        if round(amount, 1) < 1024 or unit == "TiB":
            break
        amount /= 1024
    return f"{count} B" if unit == "B" else f"{amount:.1f} {unit}"


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def as_html(text: str) -> str:
    return html.escape(printable(text))


def _cells(section: Section) -> list[list[str]]:
    rows = section.rows
    if len(rows) > MOST_ROWS:
        rest = rows[MOST_ROWS - 1 :]
        others = sum(row[0] for row in rest), f"{len(rest):,} others"
        rows = [*rows[: MOST_ROWS - 1], (*others, *[""] * (len(section.headings) - 2))]
    return [
        [size(amount), *(f"{cell:,}" if isinstance(cell, int) else cell for cell in others)]
        for amount, *others in rows
    ]


def _is_number(section: Section, column: int) -> bool:
    return isinstance(section.rows[0][column], int)


def _bars(device: dict[str, Any]) -> str:
    values, top = device["allocated"]["timeline"], device["allocated"]["peak"] or 1
    starts = [bar * len(values) // BARS for bar in range(BARS + 1)]
    highs = (max(values[start : max(end, start + 1)]) for start, end in zip(starts, starts[1:]))
    return "".join(BAR_LEVELS[math.ceil(high / top * (len(BAR_LEVELS) - 1))] for high in highs)


def text(sections: list[Section], remarks: list[str]) -> str:
    lines = []
    for section in sections:
        lines.append(printable(section.title))
        if section.device and section.device["allocated"]["peak"]:
            lines.append(f"  in use  {_bars(section.device)}")
        table = [list(map(printable, row)) for row in [list(section.headings), *_cells(section)]]
        widths = [max(map(len, column)) for column in zip(*table)]
        for row in table if section.rows else []:
            cells = (
                cell.rjust(width) if _is_number(section, column) else cell.ljust(width)
                for column, (cell, width) in enumerate(zip(row, widths))
            )
            lines.append(f"  {'  '.join(cells)}".rstrip())
    return "\n".join([*lines, *map(printable, remarks)])


def _chart(device: dict[str, Any]) -> str:
    top, shapes = device["reserved"]["peak"] or 1, ""
    for measure, colour in COLOURS.items():
        values = device[measure]["timeline"]
        steps = "".join(
            f"V{CHART_HEIGHT * (1 - value / top):.1f}H{CHART_WIDTH * end / len(values):.1f}"
            for end, value in enumerate(values, 1)
        )
        shapes += f'<path fill="{colour}" d="M0 {CHART_HEIGHT}{steps}V{CHART_HEIGHT}Z"/>'
    key = "<br>".join(
        f'<span style="color:{COLOURS[measure]}">■</span> '
        f"{word}, up to {size(device[measure]['peak'])}"
        for measure, word in (("reserved", "reserved"), ("allocated", "in use"))
    )
    return (
        '<div style="display:flex;gap:1em;align-items:center;margin:.4em 0">'
        f'<svg width="{CHART_WIDTH}" height="{CHART_HEIGHT}" role="img" '
        f'aria-label="Memory over time">{shapes}</svg><small>{key}</small></div>'
    )


def _table(section: Section) -> str:
    def row(tag: str, cells: Any) -> str:
        sides = ("right" if _is_number(section, i) else "left" for i in range(len(cells)))
        return "".join(
            f'<{tag} style="text-align:{side}">{as_html(cell)}</{tag}>'
            for side, cell in zip(sides, cells)
        )

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in _cells(section))
    return (
        f'<table style="margin:0 0 .6em"><thead><tr>{row("th", section.headings)}</tr></thead>'
        f"<tbody>{body}</tbody></table>"
    )


def in_box(contents: str, style: str = "") -> str:
    """The classes keep a notebook from setting a name with dollar signs as a formula."""
    return f'<div class="memtrack tex2jax_ignore mathjax_ignore" style="{style}">{contents}</div>'


def page(sections: list[Section], remarks: list[str]) -> str:
    parts = []
    for section in sections:
        parts.append(f"<div><b>{as_html(section.title)}</b></div>")
        if section.device and section.device["reserved"]["peak"]:
            parts.append(_chart(section.device))
        if section.rows:
            parts.append(_table(section))
    parts += (f"<div><small>{as_html(remark)}</small></div>" for remark in remarks)
    return in_box("".join(parts))
