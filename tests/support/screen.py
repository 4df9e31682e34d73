"""Reads the default text, and checks what must hold of every one."""

import re

UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}
TITLE = re.compile(r"^  When (?:most was in use|it ran out) .*\n((?: +[\d.]+ \w+  .*\n)+)", re.M)


def screen_of(output):
    """The last report in a job's output, less any alert before it."""
    return output[output.rindex("memtrack: ", 0, output.rindex("(pid ")) :]


def check_all_said(output):
    """The alerts and the report of a job that failed, less what else it wrote."""
    alerts = re.findall(r"^memtrack: process .* ran out .*\n(?:  \S.*\n)+", output, re.M)
    assert alerts and all(alert.count("\n") <= 3 for alert in alerts), output
    assert "".join([*alerts, screen_of(output)]).count("\n") <= 30, output
    assert output.count("\n  Cause  ") == output.count("\n  Fix    ") == 1, output


def table_of(text):
    """The one table, as [(bytes, words)], with its total first."""
    (table,) = TITLE.findall(text)
    rows = (row.split() for row in table.splitlines())
    return [(float(size) * UNITS[unit], " ".join(words)) for size, unit, *words in rows]


def check_screen(text):
    """Of a process with one device. Returns the rows under the total."""
    lines = text.splitlines()
    assert len(lines) <= 25 and max(map(len, lines)) <= 100, text
    assert text.count("as nvidia-smi shows it") + text.count("kernels add is unknown") == 1, text
    assert "roles unknown" not in text and not re.search(r"backward( +and \d|$)", text, re.M), text
    (total, _), *rows = table_of(text)
    # A figure in GiB is rounded to a tenth, and half a percent may be left out.
    rounded = sum(size >= UNITS["GiB"] for size, _ in [(total, ""), *rows]) * UNITS["GiB"] / 20
    assert abs(sum(size for size, _ in rows) - total) <= rounded + total / 150, text
    return rows
