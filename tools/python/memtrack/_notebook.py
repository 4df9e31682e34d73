"""In IPython: names the cells, adds the magics, and shows the verdict when a cell has run out."""

from __future__ import annotations

import ast
import gc
import linecache
import os
import re
import sys
import textwrap
import traceback
from typing import Any

from memtrack._layout import as_html, in_box, printable, size
from memtrack._library import ask, has, library
from memtrack._measure import live, measure
from memtrack._results import Measurement, Table

USAGE = "write %memtrack, %memtrack free [out | Out[7]], or %%memtrack to start a cell"

_attached: Notebook | None = None


def _display(value: object) -> None:
    sys.modules["IPython"].display.display(value)


def _usage_error(text: str) -> Exception:
    error: Exception = sys.modules["IPython"].core.error.UsageError(text)
    return error


def _is_inside_cell() -> bool:
    """As when %%capture runs its part of a cell as if it were the next."""
    frames = traceback.walk_stack(sys._getframe())
    return any(
        frame.f_code.co_name == "run_code" and "IPython" in frame.f_code.co_filename
        for frame, _ in frames
    )


class Verdict:
    """Why a cell ran out of memory."""

    def __init__(self, words: dict[str, Any], went_on: bool) -> None:
        self.title = f"memtrack: ran out of {words['memory']} memory"
        self.title += ", but the cell went on" if went_on else ""
        rows = {"Cause": words["cause"], "Fix": words["fix"], "Run": words["line"]}
        self.rows = {heading: text for heading, text in rows.items() if text}

    def __repr__(self) -> str:
        paragraphs = (
            textwrap.fill(
                printable(text),
                100,
                initial_indent=f"  {heading:7}",
                subsequent_indent=" " * 9,
                break_on_hyphens=False,
                break_long_words=False,
            )
            for heading, text in self.rows.items()
        )
        return "\n".join([self.title, *paragraphs])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<b>{heading}</b><span><code>{as_html(text)}</code></span>"
            if heading == "Run"
            else f"<b>{heading}</b><span>{as_html(text)}</span>"
            for heading, text in self.rows.items()
        )
        return in_box(
            f'<b style="grid-column:span 2">{self.title}</b>{rows}',
            "display:grid;grid-template-columns:auto 1fr;gap:.3em 1em;max-width:60em;"
            "border-left:4px solid #d03b3b;padding:.3em .8em",
        )


class Notebook:
    def __init__(self, shell: Any) -> None:
        self.shell, self.number = shell, shell.execution_count
        self.has_raised = False  # in a part of the cell that a magic ran
        self.name_earlier_cells()
        self.cache = shell.compile.cache
        shell.compile.cache = self.cache_cell
        shell.events.register("post_run_cell", self.show_verdict)
        shell.register_magic_function(self.magic, "line_cell", "memtrack")
        library.hold_alerts(True)

    def detach(self) -> None:
        library.hold_alerts(False)
        self.shell.events.unregister("post_run_cell", self.show_verdict)
        self.shell.compile.cache = self.cache
        for magics in self.shell.magics_manager.magics.values():
            magics.pop("memtrack", None)

    def name_cell(self, path: str, number: int) -> None:
        library.name_file(os.fsencode(path), b"In[%d]" % number)

    def name_earlier_cells(self) -> None:
        """By their text, since IPython 7 does not keep their files' names."""
        cells = self.shell.history_manager.input_hist_parsed
        numbers = {"".join(code.splitlines()).strip(): number for number, code in enumerate(cells)}
        for path, entry in list(linecache.cache.items()):
            lines = entry[2] if len(entry) > 2 and "ipy" in path else []
            if number := numbers.get("".join(lines).replace("\n", "").strip()):
                self.name_cell(path, number)

    def cache_cell(self, code: str, number: int = 0, *others: Any, **options: Any) -> Any:
        """IPython calls this for the name of each cell's file."""
        path = self.cache(code, number, *others, **options)
        if not _is_inside_cell():
            self.number = number
        self.name_cell(path, self.number)
        return path

    def show_verdict(self, result: Any = None) -> None:
        if not _is_inside_cell() and (words := ask(library.verdict)):
            _display(
                Verdict(words, went_on=not self.has_raised and getattr(result, "success", False))
            )
        self.has_raised = _is_inside_cell() and not getattr(result, "success", True)

    def magic(self, line: str, cell: str | None = None) -> Table | Measurement | None:
        """Shows GPU memory.

        %memtrack              what is live now, by line
        %memtrack free         lets go of the last exception, and of the tensors in its traceback
        %memtrack free Out[7]  also of what cell 7 showed, which IPython keeps
        %memtrack free out     or of what any cell showed
        %%memtrack             runs the cell, and gives its peak and what it left behind
        """
        __tracebackhide__ = True
        line = " ".join(line.partition("#")[0].lower().split())
        if cell is not None and not line:
            return self.measure_cell(cell)
        if cell is None and not line:
            return live()
        words = re.fullmatch(r"free(?: (out)| out ?\[ ?(\d+) ?\])?", line)
        if cell is not None or not words:
            raise _usage_error(USAGE)
        outputs = self.shell.history_manager.output_hist
        if words[2] and int(words[2]) not in outputs:
            raise _usage_error(f"there is no Out[{words[2]}]")
        self.free(None if words[1] else [int(words[2])] if words[2] else [])
        return None

    def measure_cell(self, cell: str) -> Measurement:
        __tracebackhide__ = True
        shell = self.shell
        # The lines keep their numbers, though IPython drops any blank ones that come first.
        blank = len(cell.splitlines()) - len(cell.lstrip().splitlines())
        code = "\n" * (1 + blank) + shell.transform_cell(cell)
        path = shell.compile.cache(code, self.number)
        tree = shell.transform_ast(shell.compile.ast_parse(code, path))
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        statements = shell.compile(tree, path, "exec")
        expression = last and shell.compile(ast.Expression(last.value), path, "eval")
        after = (
            code.encode().splitlines()[last.end_lineno - 1][last.end_col_offset :] if last else b""
        )
        try:
            with measure() as measurement:
                exec(statements, shell.user_global_ns, shell.user_ns)
                value = expression and eval(expression, shell.user_global_ns, shell.user_ns)
                if value is not None and not after.lstrip().startswith(b";"):
                    _display(value)
                del value
        except BaseException:
            _display(measurement)
            raise
        return measurement

    def forget_outputs(self, numbers: list[int] | None) -> None:
        """All of them for None. IPython's own `%reset out` overlooks its hidden namespace."""
        shell, outputs = self.shell, self.shell.history_manager.output_hist
        gone = {id(outputs.pop(n)) for n in (list(outputs) if numbers is None else numbers)}
        for names in shell.user_ns_hidden, vars(shell.displayhook), shell.user_ns:
            is_whole = numbers is None and names is not shell.user_ns
            for name in [name for name in names if re.fullmatch(r"_+\d*", str(name))]:
                if is_whole or id(names[name]) in gone:
                    names[name] = ""

    def free(self, outputs: list[int] | None) -> None:
        before = sum(row["bytes"] for row in live())
        for name in "last_type", "last_value", "last_traceback", "last_exc":
            vars(sys).pop(name, None)
        self.shell.InteractiveTB.tb = None
        self.shell.last_execution_result = None
        self.forget_outputs(outputs)
        gc.collect()
        after = sum(row["bytes"] for row in live())
        print(f"Freed {size(max(before - after, 0))}; {size(after)} is in use now.")


def attach() -> None:
    """Does nothing outside IPython, with no tracking, or a second time."""
    global _attached
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell and not _attached and has("verdict"):
        _attached = Notebook(shell)


def detach() -> None:
    global _attached
    if _attached:
        _attached.detach()
    _attached = None


def is_attached() -> bool:
    return _attached is not None
