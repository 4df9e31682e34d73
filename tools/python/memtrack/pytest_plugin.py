"""The `memtrack_limit` marker: fails a test whose peak of device memory passes a limit."""

from __future__ import annotations

import contextlib
import ctypes
import numbers
import warnings
from collections.abc import Generator
from typing import Any, NoReturn

import pytest

from memtrack import _bind, _encode, active

MARKER = "memtrack_limit"
USAGE = f'{MARKER}("2GiB"), {MARKER}(reserved="3GiB"), or both limits in one'
NOT_LOADED = (
    f"{MARKER} needs the library, which is not loaded: run LD_PRELOAD=$(memtrack lib) pytest"
)
# As in shim/api/watch.c.
BEGUN, BAD_RESERVED, BAD_ALLOCATED, BUSY = range(4)
WITHIN, OVER, INEXACT, NO_DEVICE = range(4)
MOST_TEXT = 1 << 16

_begin = _bind("watch_begin", ctypes.c_char_p, ctypes.c_char_p, result=ctypes.c_int)
_end = _bind("watch_end", ctypes.c_char_p, ctypes.c_size_t, result=ctypes.c_int)
_failures: dict[pytest.Item, str] = {}  # from a test's call until its report


class UncheckedLimit(UserWarning):
    """A test stayed within its limit, but on no evidence or on inexact totals."""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("memtrack").addoption(
        "--memtrack-missing",
        choices=["fail", "skip", "run"],
        default="fail",
        help=f"what becomes of a test marked {MARKER} when libmemtrack.so is not preloaded: "
        "fail (the default), skip, or run with no limit",
    )
    parser.getgroup("memtrack").addoption(
        "--memtrack-inexact",
        choices=["fail", "warn"],
        default="fail",
        help=f"what becomes of a test that is within its {MARKER} by totals that are inexact: "
        "fail (the default), or pass with a warning",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}(allocated=None, *, reserved=None): fail the test if its peak on any one device "
        'is over a size such as "2GiB"',
    )


def _refuse(reason: str) -> NoReturn:
    pytest.fail(f"{MARKER}: {reason}; write {USAGE}", pytrace=False)


def _limits(marker: pytest.Mark) -> list[object]:
    """Reserved, then allocated, as the library takes them."""
    given = dict(marker.kwargs)
    if len(marker.args) + ("allocated" in given) > 1:
        _refuse("it takes one limit on allocated")
    allocated = marker.args[0] if marker.args else given.pop("allocated", None)
    limits = [given.pop("reserved", None), allocated]
    if given:
        _refuse(f"unknown argument {next(iter(given))!r}")
    if limits == [None, None]:
        _refuse("no limit is given")
    return limits


def _closest_limits(item: pytest.Item) -> list[object]:
    """Each limit comes from the closest marker that sets it, so that markers can be stacked."""
    markers = [_limits(marker) for marker in item.iter_markers(MARKER)]
    return [next((size for size in sizes if size is not None), None) for sizes in zip(*markers)]


def _as_text(limit: object) -> bytes | None:
    if isinstance(limit, numbers.Real) and not isinstance(limit, bool) and float(limit) >= 1:
        with contextlib.suppress(OverflowError):
            limit = int(float(limit))  # 1.5 * 2**30
    return None if limit is None else _encode(str(limit))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    missing = item.config.getoption("memtrack_missing")
    if missing == "skip" and item.get_closest_marker(MARKER) and not active():
        pytest.skip(NOT_LOADED)


def _start(limits: list[object]) -> None:
    if not active():
        hint = "or choose --memtrack-missing=skip or --memtrack-missing=run"
        pytest.fail(f"{NOT_LOADED},\n{hint}", pytrace=False)
    beginning = _begin(*map(_as_text, limits))
    if beginning in (BAD_RESERVED, BAD_ALLOCATED):
        limit = limits[beginning - BAD_RESERVED]
        _refuse(f"{limit!r} is not a size such as 20GiB, 512M or a count of bytes")
    if beginning == BUSY:
        pytest.fail(f"{MARKER}: another marked test is running in this process", pytrace=False)
    if beginning != BEGUN:
        pytest.fail(f"the preloaded libmemtrack.so is too old for {MARKER}", pytrace=False)


def _finish() -> tuple[int, str]:
    text = ctypes.create_string_buffer(MOST_TEXT)
    return _end(text, len(text)), text.value.decode(errors="replace").rstrip()


# Old-style wrappers, since pytest loads this file unasked, and may be Debian's with pluggy 1.0.
@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    limits = _closest_limits(item)
    if not limits or (not active() and item.config.getoption("memtrack_missing") == "run"):
        yield
        return
    _start(limits)
    yield
    outcome, text = _finish()
    doubt = f"{MARKER} may have missed the peak. {text}"
    if outcome == OVER:
        _failures[item] = text
    elif outcome == INEXACT and item.config.getoption("memtrack_inexact") == "fail":
        _failures[item] = f"{doubt}\n--memtrack-inexact=warn lets such a test pass."
    elif outcome != WITHIN:
        try:
            warnings.warn(doubt, UncheckedLimit, 1)
        except UncheckedLimit as error:  # -W error
            _failures[item] = str(error)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    """A test's own failure comes first, and unittest's is known only by now."""
    text = _failures.pop(item, "")
    result = yield
    if text and result.get_result().passed:
        failure = pytest.CallInfo.from_call(lambda: pytest.fail(text, pytrace=False), "call")
        call.excinfo = failure.excinfo
        result.force_result(pytest.TestReport.from_item_and_call(item, call))
    elif text:
        result.get_result().sections.append((MARKER, text))
