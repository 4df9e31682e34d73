"""Cells on a real ipykernel, with memtrack from a wheel. The simulated card has 16 GiB."""

import json
import re

import pytest
from integration.notebooks.kernels import JUPYTERS, run_cells
from support.harness import GiB, MiB, Runner
from support.pytorch import ALLOCATORS
from support.traces import read

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

LOAD = "%load_ext memtrack"
PRELUDE = """
import json, torch
def gibibytes(count):
    return torch.empty(int(count * 2**30), dtype=torch.uint8, device="cuda")
"""
IN_USE = "print(torch.cuda.memory_allocated())"
COMPARE = """
import memtrack
ours = memtrack.stats()
theirs = torch.cuda.memory_allocated(), torch.cuda.memory_reserved()
print(json.dumps([[ours.allocated, ours.reserved], theirs, memtrack.live()]))
"""
INTERRUPTED = """
def train():
    batch = gibibytes(9)
    raise KeyboardInterrupt
train()
"""
CYCLE = """
class Box:
    pass
box = Box()
box.tensor, box.itself = gibibytes(9), box
box
"""


def verdict(cell):
    """It must come under the traceback, and be all that memtrack says."""
    error, shown = (output for output in cell.outputs if output["kind"] != "stream")
    assert (error["ename"], shown["kind"]) == ("OutOfMemoryError", "display_data")
    assert "memtrack" not in cell.printed
    return " ".join(cell.shown()[0].split())


@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.parametrize("moment", ["first", "imported", "used"])
def test_at_each_moment_and_with_each_allocator(run, tmp_path, environments, moment, allocator):
    cells = {
        "first": LOAD if moment == "first" else "pass",
        "prelude": PRELUDE,
        "imported": LOAD if moment == "imported" else "pass",
        "make": "kept, dropped = gibibytes(1), gibibytes(2)",
        "used": LOAD if moment == "used" else "pass",
        "change": "del dropped\ntorch.cuda.empty_cache()\nlate = torch.ones(2**20, device='cuda')",
        "compare": COMPARE,
        "interrupted": INTERRUPTED,
        "fail": "gibibytes(8).shape",
        "where": "print(json.dumps(memtrack.__file__))",
    }
    env = {"PYTORCH_CUDA_ALLOC_CONF": allocator}
    job, ran = run_cells(run, tmp_path, environments / "jupyter", cells, env)
    ours, theirs, live = ran["compare"].json
    assert ours == theirs and [row["bytes"] for row in live] == [GiB, 4 * MiB]
    assert [row["place"] for row in live] == ["" if moment == "used" else "In[2]:3", "In[6]:3"]
    assert "Cause sys.last_value holds 9.0 GiB" in verdict(ran["fail"])
    assert ran["where"].json.startswith(f"{environments}/jupyter/")
    assert [report["exact"] for report in job.reports] == [moment != "used"]


STORY = {
    "prelude": PRELUDE,
    "load": LOAD,
    "interrupted": INTERRUPTED,
    "after_exception": "tensor = gibibytes(8)",
    "free_after_exception": "%memtrack free",
    "too_large": "def fill(pile):\n    while True:\n        pile.append(gibibytes(1))\nfill([])",
    "in_its_traceback": IN_USE,
    "free_traceback": "%memtrack  FREE  # as people type it",
    "traceback_freed": IN_USE,
    "show": "gibibytes(9)[:2]",
    "after_output": "tensor = gibibytes(8)",
    "free_output": "%memtrack free Out[10]",
    "output_freed": IN_USE,
    "show_one": "gibibytes(5)",
    "show_another": "gibibytes(5)",
    "after_outputs": "tensor = gibibytes(12)",
    "reset": "%reset -f out",
    "after_reset": "tensor = gibibytes(12)",
    "free_outputs": "%memtrack free out",
    "outputs_freed": IN_USE,
    "in_a_cycle": CYCLE,
    "named": "tensor = gibibytes(8)",
    "unname": "del box",
    "run_again": "tensor = gibibytes(8)",
    "free_cycle": "%memtrack free Out[21]",
    "cycle_freed": IN_USE,
    "interrupted_again": INTERRUPTED,
    "typo": "x = = 1",
    "after_typo": "other = gibibytes(8)",
    "free_after_typo": "%memtrack free",
    "captured": "%%capture\ngibibytes(99)",
    "no_such_output": "%memtrack free Out[999]",
    "model": "model = torch.nn.Linear(2048, 2048)\nmodel.cuda()",
    "holders": "import memtrack\nmemtrack.holders()",
    "beside_the_model": "tensor = gibibytes(15.6)",
    "caught": "try:\n    gibibytes(99)\nexcept torch.OutOfMemoryError:\n    pass",
    "quiet": "pass",
    "measured": "%%memtrack\n\ngibibytes(2)\nleft = torch.ones(2**20, device='cuda')\nleft.shape",
    "as_data": "print(json.dumps([_.peak - _.start, _.kept]))",
    "raises": "%%memtrack\ngibibytes(1)\n1 / 0",
    "silenced": "%%memtrack\n'é';  # not to be shown",
    "misused": "%memtrack fre",
    "once": "again = torch.ones(2**21, device='cuda')",
    "twice": "again = torch.ones(2**21, device='cuda')",
    "timed": "%%time\ntimed = torch.ones(2**22, device='cuda')",
    "reload": "%reload_ext memtrack",
    "live": "%memtrack",
    "report": "memtrack.report()",
    "child": "import sys\n!{sys.executable} -c 'import memtrack; print(memtrack.active())'",
}


@pytest.fixture(scope="module", params=JUPYTERS)
def story(request, tmp_path_factory, environments):
    folder = tmp_path_factory.mktemp("story")
    return run_cells(Runner(folder), folder, environments / request.param, STORY)


@pytest.fixture
def ran(story):
    return story[1]


def test_an_earlier_cells_exception(ran):
    said = verdict(ran["after_exception"])
    assert "sys.last_value holds 9.0 GiB" in said and "gibibytes (In[1]:3)" in said
    assert said.endswith("Run %memtrack free")
    assert ran["free_after_exception"].printed.endswith("; 0 B is in use now.\n")


def test_the_line_frees_what_a_traceback_holds(ran):
    assert "Run" not in verdict(ran["too_large"])
    assert (ran["in_its_traceback"].json, ran["traceback_freed"].json) == (15 * GiB, 0)
    assert ran["free_traceback"].printed.startswith("Freed 15.0 GiB")


def test_an_output(ran):
    said = verdict(ran["after_output"])
    assert f"Cause Out[{ran['show'].number}] holds 9.0 GiB" in said and "a view of uint8[2]" in said
    assert said.endswith(f"Run {STORY['free_output']}") and ran["output_freed"].json == 0


def test_several_outputs(ran):
    assert "Out[*] holds 10.0 GiB in 2 tensors" in verdict(ran["after_outputs"])
    for name in "after_outputs", "after_reset":
        assert verdict(ran[name]).endswith(f"Run {STORY['free_outputs']}")
    assert ran["outputs_freed"].json == 0


def test_a_cell_that_fails_again_is_judged_afresh(ran):
    assert "Run" not in verdict(ran["named"]) and "box.tensor holds" in verdict(ran["named"])
    assert verdict(ran["run_again"]).endswith(f"Run {STORY['free_cycle']}")
    assert ran["cycle_freed"].json == 0


def test_an_exception_outlasts_a_typo_and_earlier_failures_of_that_size(ran):
    assert verdict(ran["after_typo"]).endswith("That frees 9.0 GiB. Run %memtrack free")
    assert ran["free_after_typo"].printed.endswith("; 0 B is in use now.\n")


def test_inside_other_magics(ran):
    assert "could not get 99.0 GiB" in (said := verdict(ran["captured"])) and "went on" not in said
    assert f"<timed exec>:1 < In[{ran['timed'].number}]:1" in ran["live"].shown()[0]


def test_an_output_that_has_a_name_is_not_to_blame(ran):
    assert f"16.0 MiB  model, also Out[{ran['model'].number}]" in ran["holders"].shown()[0]
    assert "Run" not in verdict(ran["beside_the_model"])


def test_a_caught_failure_is_told_once(ran):
    assert "could not get 99.0 GiB" in " ".join(ran["caught"].shown()[0].split())
    assert "but the cell went on" in ran["caught"].shown()[0]
    assert ran["quiet"].outputs == []


def test_a_measured_cell(ran):
    value, table = ran["measured"].shown()
    assert value == "torch.Size([1048576])" and "2.0 GiB above the start; 4.0 MiB kept" in table
    assert len(ran["silenced"].shown()) == 1
    rise, (kept,) = ran["as_data"].json
    assert (rise, kept["bytes"], kept["place"]) == (
        2 * GiB,
        4 * MiB,
        f"In[{ran['measured'].number}]:4",
    )


def test_one_that_raises_still_fails(ran):
    assert (ran["raises"].status, ran["raises"].outputs[1]["ename"]) == (
        "error",
        "ZeroDivisionError",
    )
    assert "1.0 GiB above the start" in ran["raises"].shown()[0]


def test_a_wrong_word_is_told_the_right_ones(ran):
    assert ran["misused"].status == "error" and "%memtrack free" in ran["misused"].printed
    assert "there is no Out[999]" in ran["no_such_output"].printed


def test_a_cell_that_is_run_again_has_its_new_number_everywhere(story, ran):
    place = f"In[{ran['twice'].number}]:1"
    assert re.search(rf"8.0 MiB +<module> +{re.escape(place)}", ran["live"].shown()[0])
    assert place in ran["report"].printed.split("Live now")[1]
    (trace,) = story[0].output.glob("*.mtrace")
    for report in read(trace), *story[0].reports:
        assert place in json.dumps(report) and not re.search(r"ipykernel_\d+/", json.dumps(report))


def test_a_child_is_tracked(ran):
    assert ran["child"].printed.split() == ["True"]


def test_under_a_preload_an_import_is_enough(run, tmp_path, environments):
    environment = environments / "jupyter"
    cells = {
        "prelude": PRELUDE + "kept = gibibytes(1)",
        "compare": COMPARE,
        "load": LOAD,
        "again": COMPARE,
    }
    env = {"LD_PRELOAD": environment / "lib/libmemtrack.so"}
    job, ran = run_cells(run, tmp_path, environment, cells, env)
    ours, theirs, (row,) = ran["compare"].json
    assert (ours, row["place"], ran["again"].json) == (theirs, "In[1]:3", ran["compare"].json)
    assert [report["exact"] for report in job.reports] == [True]
