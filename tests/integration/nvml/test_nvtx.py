"""Ranges from NVIDIA's own NVTX headers become scopes."""

import pytest
from support.harness import BUILD, LIBRARY, MiB, device, named

RANGES = BUILD / "integration" / "nvml" / "ranges"
TOOL = "NVTX_INJECTION64_PATH"


def ranges(run, *command, **variables):
    return run(*command, env={"MEMTRACK_NVTX": "on", TOOL: None, **variables})


def scopes(job):
    """{MiB: name}, since each block has a size of its own."""
    return {size // MiB: name for name, size in named(device(job.report)["scopes"]).items()}


def nvtx_notes(job):
    return [note for note in job.report["notes"] if TOOL in note]


def test_every_form_of_push(run):
    found = scopes(ranges(run, RANGES, "forms"))
    found.pop(8, None)  # outside every range
    assert found == {
        1: "text",
        2: "wide \u00e9\u4e16\U0001f600",
        3: "event",
        4: "wide event",
        5: "registered",
        6: "wide registered",
        7: "(unnamed range)",
    }


def test_each_domain_pops_its_own_ranges(run):
    found = scopes(ranges(run, RANGES, "crossing"))
    assert found[1].endswith("newer")
    assert not any(name in found.get(2, "") for name in ("older", "newer", "deep"))


def test_off_by_default(run):
    job = ranges(run, RANGES, "show_tool", MEMTRACK_NVTX=None)
    assert job.stdout.splitlines()[:2] == ["no tool", "untracked"]
    assert "range" not in scopes(job).values()


def test_another_tool_keeps_the_variable(run, tmp_path):
    other = str(tmp_path / "libprofiler.so")
    job = ranges(run, RANGES, "show_tool", **{TOOL: other})
    assert job.stdout.splitlines()[:2] == [other, "untracked"]
    (note,) = nvtx_notes(job)
    assert job.report["exact"], note


@pytest.mark.parametrize(
    ("launcher", "tool"), [(["env"], None), (["bash", "-c", 'exec "$@"', "-"], None), ([], LIBRARY)]
)
def test_our_own_name_in_the_variable_is_no_other_tool(run, launcher, tool):
    job = ranges(run, *launcher, RANGES, "show_tool", **{TOOL: tool})
    assert (scopes(job), nvtx_notes(job)) == ({1: "range"}, [])


@pytest.mark.parametrize(
    ("dropped", "library"), [("LD_PRELOAD", "not loaded"), ("MEMTRACK_NVTX", "loaded")]
)
def test_a_child_that_inherits_only_the_variable_is_left_alone(run, dropped, library):
    job = ranges(run, "env", "-u", dropped, RANGES, "show_tool")
    assert job.stdout.splitlines() == [LIBRARY.name, "untracked", library]
