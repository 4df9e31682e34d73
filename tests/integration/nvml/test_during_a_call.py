"""The simulated NVML aborts if it is destroyed or shut down while a call is inside it."""

import pytest
from support.harness import BUILD, MiB, device

pytestmark = pytest.mark.simulator

BLOCK, COST = 64 * MiB, 300 * MiB
BASELINE = 500  # milliseconds of the first call, for which the context waits
STATUS = {"exits": 7, "thread_exits": 7, "exits_quickly": 7, "execs": 7}
ENDINGS = [
    "returns",
    "exits",
    "thread_exits",
    "last_thread_ends",
    "exits_quickly",
    "execs",
    "forks",
]


def ending(run, case, nvml, delay=300, during=None, plugin=None):
    during = during or ("init" if nvml and nvml.endswith("-init") else "query")
    env = {
        "SIM_NVML": nvml,
        "SIM_NVML_DELAY": BASELINE + delay,
        "SIM_NVML_PLUGIN": plugin,
        "SIM_CONTEXT_COST": COST,
    }
    job = run(
        BUILD / "integration" / "nvml" / "endings",
        case,
        during,
        env=env,
        status=STATUS.get(case, 0),
    )
    assert job.report["exact"]
    return device(job.report)


@pytest.mark.parametrize("nvml", ["slow", "slow-init"])
@pytest.mark.parametrize("case", [*ENDINGS, "child_asks"])
def test_during_a_call_of_300_ms(run, case, nvml):
    assert ending(run, case, nvml)["reserved"]["current"] == BLOCK


@pytest.mark.parametrize(
    ("case", "nvml"),
    [
        ("exits", "hang"),
        ("forks", "hang"),
        ("last_thread_ends", "hang"),
        ("thread_exits", "hang-init"),
        ("forks", "hang-init"),
    ],
)
def test_during_a_call_that_never_returns(run, case, nvml):
    row = ending(run, case, nvml)
    assert (row["reserved"]["current"], row["used"]["peak"]) == (BLOCK, None)


@pytest.mark.parametrize(
    ("case", "nvml", "during", "plugin"),
    [
        ("exits", None, "query", "init"),
        ("exits", "slow-init", "init", "init"),
        ("exits", "slow-init", "query", "query"),
        ("thread_exits", "slow-init", "query", "init"),
        ("exits", "slow", "query", "query"),
    ],
)
def test_a_library_that_nvml_loads_has_an_exit_handler(run, case, nvml, during, plugin):
    assert ending(run, case, nvml, during=during, plugin=plugin)["reserved"]["current"] == BLOCK


@pytest.mark.parametrize("case", ["exits", "returns"])
def test_a_first_call_that_would_load_one_does_not_begin_during_exit(run, case):
    """Every call is slow, so the exit comes between nvmlInit and the first query."""
    row = ending(run, case, "host-pids", delay=200, during="init", plugin="query")
    assert row["reserved"]["current"] == BLOCK


def test_a_child_may_use_nvml_after_a_call_of_a_second(run):
    assert ending(run, "child_asks", "slow", delay=1000)["reserved"]["current"] == BLOCK


def test_the_host_shuts_nvml_down_once_too_often(run):
    assert ending(run, "shuts_down_twice", "slow")["reserved"]["current"] == BLOCK


def test_sampling_goes_on_after_the_host_has_shut_nvml_down(run):
    assert ending(run, "shuts_down_for_good", None)["used"]["current"] == COST + 2 * BLOCK
