"""Real llama.cpp against its own figures."""

import json
import re
import shutil
import subprocess
from collections import Counter

import pytest
from integration.export.page_data import data_of, roles_at
from support.harness import MiB, device, named
from support.llama import BUILT, DRIVER, LLAMA, drive_llama, run_llama
from support.pytorch import python_lines
from support.traces import check_traces_match_reports, memtrack

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

CONTEXT_COST = 400  # MiB, on the simulator
ROLES = {"model": "weights", "context": "kv_cache", "compute": "temporaries"}
LOGGED_ROLES = {**ROLES, "KV": "kv_cache", "LoRA": "weights", "RS": "unknown"}
MAKES_CONTEXT = (
    str(DRIVER),
    next(n for n, line in enumerate(DRIVER.read_text().splitlines(), 1) if "is made" in line),
)


def own_roles(job, index=0):
    sizes = json.loads(job.stdout)[f"CUDA{index}"]
    return {ROLES[use]: size for use, size in sizes.items()}


def logged_roles(job, index=0):
    """In MiB, to two places. A buffer that is made again is logged again."""
    roles = Counter()
    for use, size in dict(
        re.findall(rf"CUDA{index} (\w+) buffer size = +(\S+)", job.stderr)
    ).items():
        roles[LOGGED_ROLES[use]] += float(size)
    return pytest.approx(dict(roles), abs=0.011)


def roles_in_mib(job, index=0):
    roles = named(device(job.report, index)["roles"], "at_peak")
    return {role: size / MiB for role, size in roles.items()}


def with_room(mib, devices=1):
    return {"SIM_CAPACITY": (CONTEXT_COST + mib) * MiB, "SIM_DEVICES": devices}


def check_healthy(job):
    assert job.report["exact"] and (job.report["findings"], job.report["notes"]) == ([], [])


@pytest.mark.parametrize("devices", [1, 2])
def test_live_bytes_and_the_peak_are_llamas_own_and_its_scratch_pool(run, devices):
    job = drive_llama(run, "talk", 100, env={"SIM_DEVICES": devices})
    for index in range(devices):
        row, own = device(job.report, index), own_roles(job, index)
        scratch = named(row["kinds"])["vmm"]
        assert named(row["roles"]) == named(row["roles"], "at_peak") == own
        assert named(row["kinds"])["device"] == sum(own.values())
        held = sum(own.values()) + scratch
        assert (row["allocated"]["current"], row["allocated"]["peak"]) == (held, held)
        assert named(row["owners"]) == {"ggml": held} and not row["opaque_pools"]
    check_healthy(job)


def test_the_text_the_trace_and_the_page_have_the_same_roles(run, tmp_path):
    job = drive_llama(run, "talk", 4)
    own, page = own_roles(job), tmp_path / "page.html"
    for role, size in own.items():
        assert re.search(rf"{size / MiB:.1f} MiB +{role} +\w+ +drive_llama.py:", job.stderr)
    check_traces_match_reports(job)
    assert memtrack("export", "--format", "html", "-o", page, job.output).returncode == 0
    (shown,) = data_of(page)["processes"][0]["devices"]
    assert roles_at(shown, shown["moments"][shown["peakMoment"]]) == own


@pytest.mark.parametrize(
    ("arguments", "model"),
    [
        ([], "gpt2"),
        (["-ngl", 3], "gpt2"),
        (["-ngl", 0], "gpt2"),
        (["--no-mmap", "--no-kv-offload"], "gpt2"),
        (["-ctk", "q8_0", "-ctv", "q8_0"], "gpt2"),
        (["--lora", BUILT / "adapter.gguf"], "gpt2"),
        (["--parallel", 16], "mamba"),
    ],
    ids=["whole", "partial", "none", "host", "quantised", "adapter", "recurrent"],
)
def test_roles_are_the_buffers_that_it_logs_for_the_device(run, arguments, model):
    job = run_llama(run.unharmed, "-n", 4, *arguments, model=BUILT / f"{model}.gguf")
    assert roles_in_mib(job) == logged_roles(job)
    assert device(job.report)["reserved"]["current"] == 0
    assert "libggml" not in job.stderr.partition("memtrack:")[2]
    check_healthy(job)


def test_weights_that_are_split_by_rows_add_up(run):
    job = run_llama(run, "-sm", "row", env={"SIM_DEVICES": 2})
    logged = re.findall(r"CUDA\d(?:_Split)? model buffer size = +(\S+)", job.stderr)
    seen = sum(roles_in_mib(job, index)["weights"] for index in range(2))
    assert len(logged) == 4 and seen == pytest.approx(sum(map(float, logged)), abs=0.02)
    check_healthy(job)


@pytest.mark.parametrize(
    ("name", "role"),
    [("layer.weight", "weights"), ("cache_v", "kv_cache"), ("grad for layer.weight", "unknown")],
)
def test_any_program_of_ggmls_has_roles_by_its_tensors_names(run, name, role):
    job = drive_llama(run, "name_a_tensor", 3 * MiB, env={"TENSOR_NAME": name})
    assert named(device(job.report)["roles"])[role] == 3 * MiB


def test_a_buffer_of_no_known_use_has_no_role(run):
    roles = named(device(drive_llama(run, "borrow", 3 * MiB).report)["roles"])
    assert roles.keys() == {"weights", "unknown"} and roles["unknown"] == 3 * MiB


def test_fitting_the_model_to_the_device_is_no_finding(run):
    job = run_llama(run, "--fit-target", 16, "-n", 2, env=with_room(250))
    assert "offloaded 7/7" not in job.stderr and roles_in_mib(job) == logged_roles(job)
    check_healthy(job)


def test_falling_back_to_smaller_compute_buffers_is_no_finding(run):
    job = run_llama(run, "--fit", "off", env=with_room(216, devices=2))
    assert "retrying without pipeline parallelism" in job.stderr
    check_healthy(job)


def test_contexts_that_are_freed_are_no_finding(run):
    job = drive_llama(run, "serve", 30)
    row = device(job.report)
    assert named(row["roles"]) == {"weights": own_roles(job)["weights"]}
    assert named(row["roles"], "at_peak") == own_roles(job)
    check_healthy(job)


def test_contexts_that_are_kept_are_growth_at_their_line(run):
    job = drive_llama(run, "leak", 30)
    own, (finding,) = own_roles(job), job.report["findings"]
    assert finding["kind"] == "growth" and MAKES_CONTEXT in python_lines(finding["frames"])
    assert finding["bytes"] == 30 * (own["kv_cache"] + own["temporaries"])
    assert "Free each context" in finding["message"]


def test_kept_contexts_are_blamed_when_they_fill_the_device(run):
    job = drive_llama(run, "leak", 30, env=with_room(2000), status=None)
    (finding,) = (found for found in job.report["findings"] if found["kind"] == "oom")
    assert finding["cause"] == "growth" and "Free each context" in job.stderr


def test_a_context_that_is_too_large_fails_at_its_line(run):
    tokens, layers, width = 1 << 20, 6, 768
    job = drive_llama(run, "overreach", tokens, status=1)
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["cause"], finding["role"]) == ("oom", "size", "kv_cache")
    assert finding["bytes"] == tokens * layers * width * 2 * 2  # keys and values, of two bytes
    assert MAKES_CONTEXT in python_lines(finding["frames"]) and not finding["survived"]
    check_traces_match_reports(job)


@pytest.mark.parametrize(
    ("room", "arguments", "role", "options"),
    [
        (100, [], "weights", ["-ngl", "-ts"]),
        (600, ["-c", 65536], "kv_cache", ["-c", "-ctk"]),
        (600, ["-c", 4096, "-b", 4096, "-ub", 4096], "temporaries", ["-ub", "-c", "-ngl"]),
    ],
)
def test_a_failure_is_advised_in_llamas_terms(run, room, arguments, role, options):
    # With no model, the program crashes by itself.
    job = run_llama(run.unharmed, "--fit", "off", *arguments, env=with_room(room), status=None)
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["cause"], finding["role"]) == ("oom", "size", role)
    assert finding["bytes"] == int(re.search(r"CUDA0 buffer of size (\d+)", job.stderr)[1])
    assert re.findall(r"\((-\w+)", finding["message"]) == options


def test_a_cache_that_goes_at_once_keeps_its_role(run):
    job = run_llama(run, "--fit", "off", env=with_room(220), status=1)
    assert roles_in_mib(job) == logged_roles(job)


def test_with_no_stacks_the_names_still_give_their_roles(run):
    job = drive_llama(run, "talk", 4, env={"MEMTRACK_STACKS": "off"})
    own = own_roles(job)
    del own["temporaries"]
    assert named(device(job.report)["roles"]) == own


def test_with_no_look_inside_the_totals_stand(run):
    job = drive_llama(run, "talk", 4, env={"MEMTRACK_TENSORS": "off"})
    row = device(job.report)
    assert named(row["kinds"])["device"] == sum(own_roles(job).values())
    assert row["roles"] == [] and named(row["owners"]).keys() == {"ggml"}
    check_healthy(job)


def test_stripped_libraries_have_the_same_roles(run, tmp_path):
    for name in "libllama.so.0", "libggml-base.so.0":
        subprocess.run(["strip", "-o", tmp_path / name, LLAMA / "lib" / name], check=True)
    job = drive_llama(run, "talk", 4, library=tmp_path / "libllama.so.0")
    assert named(device(job.report)["roles"]) == own_roles(job)
    assert any(str(tmp_path / "libggml-base") in str(site) for site in device(job.report)["sites"])


def test_a_release_with_other_names_only_goes_without_that_role(run, tmp_path):
    library = shutil.copy(LLAMA / "lib" / "libllama.so.0", tmp_path / "libllama.so.0")
    library.write_bytes(library.read_bytes().replace(b"cache_k_l%d", b"other_k_l%d"))
    job = drive_llama(run, "talk", 4, library=library)
    own = own_roles(job)
    own["unknown"] = own.pop("kv_cache")
    assert named(device(job.report)["roles"]) == own
