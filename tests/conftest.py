import fcntl
import os
import signal

import pytest

pytest.register_assert_rewrite("support", "integration")

from support import variants  # noqa: E402
from support.harness import ON_GPU, Runner  # noqa: E402


def pytest_configure():
    """Under nohup or in a script's background, every job would inherit these as ignored."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def run(tmp_path):
    return Runner(tmp_path)


@pytest.fixture(autouse=variants.SANITIZED)
def sanitizer_logs(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("sanitizer")
    for name, value in variants.sanitizer_options(folder / "log").items():
        monkeypatch.setenv(name, value)
    yield folder
    if reports := variants.take_reports(folder):
        pytest.fail(reports, pytrace=False)


@pytest.fixture(autouse=ON_GPU)
def turn_on_the_card(request):
    """Tests run side by side on one real card, except those that fill it."""
    alone = request.node.get_closest_marker("fills_the_card")
    if alone and not os.environ.get("TEST_CARD_IS_FREE"):
        pytest.skip("others are using the card")
    with open(__file__) as turns:
        fcntl.flock(turns, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


def pytest_collection_modifyitems(config, items):
    def runs(item):
        return variants.is_selected(item) and not (ON_GPU and item.get_closest_marker("simulator"))

    config.hook.pytest_deselected(items=[item for item in items if not runs(item)])
    items[:] = filter(runs, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI everything is installed, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
