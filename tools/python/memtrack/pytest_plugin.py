"""The `memtrack_limit` marker: fails a test by its peak of device memory, or by what it keeps."""

from __future__ import annotations

import contextlib
import ctypes
import numbers
import os
import warnings
from collections.abc import Generator
from typing import Any, NoReturn

import pytest

from memtrack import _leftovers
from memtrack._library import active, encode, has, library
from memtrack._measure import live
from memtrack._start import StartError, start_tracking

MARKER = "memtrack_limit"
USAGE = f'{MARKER}("2GiB"), {MARKER}(reserved="3GiB"), {MARKER}(kept=0), or several in one'
NOT_LOADED = (
    f"{MARKER} needs the library, which is not loaded: run LD_PRELOAD=$(memtrack lib) pytest"
)
# As in shim/api/watch.c.
NO_LIMIT = (1 << 64) - 1
WITHIN, OVER, INEXACT, NO_DEVICE = range(4)
MOST_TEXT = 1 << 16
STATUSES = {
    "pending": ("", "", ""),
    "passed": ("passed", ".", "PASSED"),
    "failed": ("failed", "F", "FAILED"),
}

_failures: dict[pytest.Item, str] = {}  # from a test's call until its report
_leftover_checks: dict[pytest.Item, _leftovers.Check] = {}  # from its call until its teardown
_start_error = ""
_started_after_cuda = False


class UncheckedLimit(UserWarning):
    """A test stayed within its limit, but on no evidence or on inexact totals."""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("memtrack").addoption(
        "--memtrack-missing",
        choices=["start", "fail", "skip", "run"],
        default="start",
        help=f"what becomes of a test marked {MARKER} when libmemtrack.so is not preloaded: "
        "start tracking (the default), fail, skip, or run with no limit",
    )
    parser.getgroup("memtrack").addoption(
        "--memtrack-kept",
        metavar="SIZE",
        help=f"as {MARKER}(kept=SIZE) on every test: with 0, fail any that leaves tensors behind",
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
        f"{MARKER}(allocated=None, *, reserved=None, kept=None): fail the test if its peak on any "
        'one device, or what it leaves behind, is over a size such as "2GiB"',
    )
    if config.getoption("memtrack_kept") is not None:
        _start_tracking(config)


def _start_tracking(config: pytest.Config) -> None:
    """Only for a run that has limits, and with no report at exit unless one is asked for."""
    global _start_error, _started_after_cuda
    if active() or _start_error or config.getoption("memtrack_missing") != "start":
        return
    with pytest.MonkeyPatch.context() as patch:
        if not any(os.environ.get(f"MEMTRACK_{name}") for name in ("REPORT", "OUTPUT")):
            patch.setenv("MEMTRACK_REPORT", "off")
        try:
            start_tracking(children=False)
            _started_after_cuda = not (live().state or {})["exact"]
        except StartError as error:
            _start_error = str(error)


def _is_limited(item: pytest.Item) -> bool:
    return (
        bool(item.get_closest_marker(MARKER)) or item.config.getoption("memtrack_kept") is not None
    )


def pytest_collectstart(collector: pytest.Collector) -> None:
    """Before a module is imported, since it may use a device at once."""
    if isinstance(collector, pytest.Module):
        with contextlib.suppress(OSError, AttributeError):  # pytest 6 has no `path`
            if MARKER.encode() in collector.path.read_bytes():
                _start_tracking(collector.config)


def pytest_collection_finish(session: pytest.Session) -> None:
    if any(map(_is_limited, session.items)):
        _start_tracking(session.config)


def _refuse(reason: str) -> NoReturn:
    pytest.fail(f"{MARKER}: {reason}; write {USAGE}", pytrace=False)


def _limits(marker: pytest.Mark) -> list[object]:
    """Reserved, allocated and kept."""
    given = dict(marker.kwargs)
    if len(marker.args) + ("allocated" in given) > 1:
        _refuse("it takes one limit on allocated")
    allocated = marker.args[0] if marker.args else given.pop("allocated", None)
    limits = [given.pop("reserved", None), allocated, given.pop("kept", None)]
    if given:
        _refuse(f"unknown argument {next(iter(given))!r}")
    if limits == [None, None, None]:
        _refuse("no limit is given")
    return limits


def _closest_limits(item: pytest.Item) -> list[object]:
    """Each limit comes from the closest marker that sets it, so that markers can be stacked."""
    markers = [_limits(marker) for marker in item.iter_markers(MARKER)]
    if (kept := item.config.getoption("memtrack_kept")) is not None:
        markers.append([None, None, kept])
    return [next((size for size in sizes if size is not None), None) for sizes in zip(*markers)]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    missing = item.config.getoption("memtrack_missing")
    if missing == "skip" and _is_limited(item) and not active():
        pytest.skip(NOT_LOADED)


def _require_library(config: pytest.Config) -> None:
    _start_tracking(config)  # a fixture may have added the marker
    if not active():
        hint = "or choose --memtrack-missing=skip or --memtrack-missing=run"
        pytest.fail(f"{_start_error or NOT_LOADED},\n{hint}", pytrace=False)
    if not has("kept"):
        pytest.fail(f"the preloaded libmemtrack.so is too old for {MARKER}", pytrace=False)


def _bytes(limit: object) -> int | None:
    if limit is None:
        return None
    if isinstance(limit, numbers.Real) and not isinstance(limit, bool) and float(limit) >= 1:
        with contextlib.suppress(OverflowError):
            limit = int(float(limit))  # 1.5 * 2**30
    if (count := int(library.parse_size(encode(str(limit))))) < 0:
        _refuse(f"{limit!r} is not a size such as 20GiB, 512M or a count of bytes")
    return count


def _finish() -> tuple[int, str]:
    text = ctypes.create_string_buffer(MOST_TEXT)
    return library.watch_end(text, len(text)), text.value.decode(errors="replace").rstrip()


# Old-style wrappers, since pytest loads this file unasked, and may be Debian's with pluggy 1.0.
@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    limits = _closest_limits(item)
    if not limits or (not active() and item.config.getoption("memtrack_missing") == "run"):
        yield
        return
    _require_library(item.config)
    *peaks, kept = map(_bytes, limits)
    if kept is not None:
        _leftover_checks[item] = _leftovers.Check(kept)
    if peaks == [None, None]:
        yield
        return
    if not library.watch_peaks(*(NO_LIMIT if peak is None else peak for peak in peaks)):
        pytest.fail(f"{MARKER}: another marked test is running in this process", pytrace=False)
    yield
    outcome, text = _finish()
    doubt = f"{MARKER} may have missed the peak. {text}"
    # A conftest.py that uses a device leaves it no way to start sooner.
    is_strict = item.config.getoption("memtrack_inexact") == "fail" and not _started_after_cuda
    if outcome == OVER:
        _failures[item] = text
    elif outcome == INEXACT and is_strict:
        _failures[item] = f"{doubt}\n--memtrack-inexact=warn lets such a test pass."
    elif outcome != WITHIN:
        try:
            warnings.warn(doubt, UncheckedLimit, 1)
        except UncheckedLimit as error:  # -W error
            _failures[item] = str(error)


def _may_xfail(item: pytest.Item) -> bool:
    markers = item.iter_markers("xfail")
    return any(any(marker.args or [marker.kwargs.get("condition", True)]) for marker in markers)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    """A test's own failure comes first, and unittest's is known only by now."""
    text = _failures.pop(item, "")
    result = yield
    check = _leftover_checks.get(item)
    # An expected failure has to come from the call.
    if check and (call.when == "teardown" or (not call.excinfo and _may_xfail(item))):
        text = text or _leftover_checks.pop(item).judge(item, is_torn_down=call.when == "teardown")
        if call.when == "teardown" and result.get_result().passed:
            result.get_result().memtrack_status = "passed"
    if text and result.get_result().passed:
        failure = pytest.CallInfo.from_call(lambda: pytest.fail(text, pytrace=False), call.when)
        call.excinfo = failure.excinfo
        result.force_result(pytest.TestReport.from_item_and_call(item, call))
        if call.when == "teardown":
            result.get_result().memtrack_status = "failed"
    elif text:
        result.get_result().sections.append((MARKER, text))
    if item in _leftover_checks and result.get_result().passed:
        result.get_result().memtrack_status = "pending"
    else:
        _leftover_checks.pop(item, None)  # the exception of one that failed has what it made


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """What a test keeps is known once its fixtures have gone, and only then is it counted."""
    return STATUSES.get(getattr(report, "memtrack_status", ""))
