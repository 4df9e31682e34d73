"""`memtrack doctor`."""

import json
import os
import platform
import shutil
import sys

import pytest
from integration.run_command.live import MEMTRACK
from support.harness import BUILD, CACHE, LIBRARY, SIM, GiB, MiB, require

pytestmark = pytest.mark.simulator

FAULTY = BUILD / "integration" / "run_command"
COUNTED = "allocated 96.0 MiB; memtrack counted 96.0 MiB; "
SEEN = COUNTED + "NVML rose by 96.0 MiB for this process\n"


@pytest.fixture
def doctor(run):
    def doctor(command=MEMTRACK, status=0, **variables):
        """Returns {subject: what was found}, and the job as "job"."""
        variables.setdefault("PATH", os.path.dirname(sys.executable))
        job = run(command, "doctor", preload=(), env=variables, status=status)
        found = {"job": job}
        for line in filter(None, job.stdout.splitlines()):
            subject = line[:15].strip() or list(found)[-1]
            found[subject] = found.get(subject, "") + line[15:] + "\n"
        return found

    return doctor


def test_a_machine_with_everything(doctor):
    found = doctor(SIM_DEVICES=2)
    assert found["library"] == f"{LIBRARY.resolve()}\nloads\n"
    assert found["CUDA driver"].count("16.0 GiB, GPU-") == 2
    assert "libunwind.so.8" in found["libunwind"] and "libdw.so.1" in found["libdw"]
    assert platform.python_version() in found["Python"] and "can be read" in found["Python"]
    assert found["cuda:0"] == found["cuda:1"] == SEEN and "cuda:2" not in found
    assert found["would miss"].startswith("As anywhere")
    assert not found["job"].output.exists()


def test_each_device_is_tried_alone_and_left_empty(run):
    """Also when the doctor itself runs under the library: it leaves no trace."""
    job = run(MEMTRACK, "doctor", env={"SIM_DEVICES": 3})
    assert job.stdout.count(SEEN) == 3 and not job.output.exists()
    used = []
    for path in (job.folder / "books").iterdir():
        rows = [row for row in json.loads(path.read_text())["devices"] if row["reserved"]["peak"]]
        assert [row["reserved"] for row in rows] == [{"current": 0, "peak": 96 * MiB}]
        used.append(rows[0]["uuid"])
    assert len(set(used)) == len(used) == 3


@pytest.mark.parametrize(
    ("variables", "words", "has_own"),
    [
        ({"SIM_NEIGHBOUR": GiB}, "for this process\n", True),
        ({"CUDA_VISIBLE_DEVICES": "MIG-b0"}, "for this process\n", True),
        ({"SIM_NVML": "host-pids", "SIM_NEIGHBOUR": GiB}, "the host's pid in a container", True),
        ({"SIM_NVML": "zero"}, "for the whole device", False),
        ({"SIM_NVML": "not-available"}, "for the whole device", False),
    ],
)
def test_whose_figure_moved(doctor, variables, words, has_own):
    found = doctor(SIM_DEVICES=1, **variables)
    assert found["cuda:0"].startswith(COUNTED + "NVML rose by 96.0 MiB for ")
    assert words in found["cuda:0"] and ("nvidia-smi" not in found["would miss"]) == has_own


@pytest.mark.parametrize("whose", ["this process", "the whole device"])
def test_an_nvml_that_does_not_move_fails(doctor, whose):
    folders = f"{FAULTY / 'still'}:{SIM}"
    found = doctor(status=1, SIM_DEVICES=1, LD_LIBRARY_PATH=folders, STILL_FOR=whose)
    assert found["cuda:0"].startswith(f"{COUNTED}NVML DID NOT MOVE for {whose}")
    assert "NVML does not follow" in found["would miss"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("blind", "MISCOUNTED: 0 B before, 0 B then, 0 B once freed; NVML rose by 96.0 MiB"),
        ("short", "MISCOUNTED: 0 B before, 100,663,295 B then, 0 B once freed"),
        ("keeps", "MISCOUNTED: 0 B before, 100,663,296 B then, 100,663,296 B once freed"),
        ("crashes", "crashed: Segmentation fault\nit does NOT fail so without memtrack"),
    ],
)
def test_a_library_that_gets_it_wrong_fails(doctor, tmp_path, fault, words):
    shutil.copy(FAULTY / "miscounting.so", tmp_path / LIBRARY.name)
    found = doctor(shutil.copy(MEMTRACK, tmp_path), status=1, SIM_DEVICES=1, MISCOUNT=fault)
    assert found["library"].endswith("\nloads\n") and words in found["cuda:0"]
    assert "Do not rely on it" in found["would miss"]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"SIM_NEIGHBOUR": 16 * GiB - 900 * MiB}, "the device is full: 900.0 MiB is free"),
        ({"SIM_OCCUPIED": 16 * GiB, "SIM_NVML": "absent"}, "too full to make a context"),
        ({"SIM_CAPACITY": 420 * MiB}, "too full to allocate"),
        ({"SIM_FAIL": "cuDevicePrimaryCtxRetain=46"}, "another process has it in exclusive mode"),
        ({"SIM_FAIL": "cuDevicePrimaryCtxRetain=999"}, "make a context: CUDA_ERROR_UNKNOWN (999)"),
        ({"SIM_FAIL": "cuMemAlloc_v2=crash"}, "Segmentation fault\nthe driver fails so without"),
        pytest.param({"SIM_FAIL": "cuMemFree_v2=hang"}, "no answer in 30", marks=pytest.mark.slow),
    ],
)
def test_a_device_that_cannot_be_tried_is_no_fault_of_ours(doctor, variables, words):
    found = doctor(SIM_DEVICES=1, **variables)
    assert words in found["cuda:0"] and "counted" not in found["cuda:0"]
    assert "could not be tried" in found["would miss"] and "can be read" in found["Python"]


def test_a_device_without_virtual_memory_management(doctor):
    found = doctor(SIM_DEVICES=1, SIM_FAIL="cuMemCreate=801")
    assert found["cuda:0"] == SEEN.replace("96.0", "64.0")


@pytest.mark.parametrize(
    ("fault", "words"),
    [("absent", "does not start"), ("mute", "no figure"), ("hang", "no answer")],
)
def test_a_faulty_nvml(doctor, fault, words):
    found = doctor(SIM_NVML=fault)
    assert words in found["NVML"] and "nvidia-smi" in found["would miss"]
    why = "gave no figure" if fault == "mute" else "cannot be asked (see above)"
    assert found["cuda:3"] == f"{COUNTED}NVML {why}\n"
    assert "can be read" in found["Python"]


def test_no_device_and_no_python(doctor, tmp_path):
    found = doctor(CUDA_VISIBLE_DEVICES="", PATH=tmp_path)
    assert "CUDA_ERROR_NO_DEVICE" in found["CUDA driver"] and "CUDA memory" in found["would miss"]
    assert "no GPU" in found["CUDA driver"] and "cuda:0" not in found
    assert found["Python"] == "not found on PATH\n"


def test_a_python_that_is_out_of_reach(doctor, tmp_path):
    wrapper = tmp_path / "python3"
    wrapper.write_text(f'#!/bin/sh\nunset LD_PRELOAD\nexec "{sys.executable}" "$@"\n')
    wrapper.chmod(0o755)
    found = doctor(PATH=tmp_path)
    assert "cannot be read" in found["Python"] and "Python lines" in found["would miss"]


def test_settings(doctor):
    found = doctor(status=1, MEMTRACK_DEPTH="deep", MEMTRACK_OUPTUT="x", MEMTRACK_STACKS="native")
    assert "MEMTRACK_DEPTH=deep" in found["settings"] and "MEMTRACK_OUPTUT" in found["settings"]
    assert "MEMTRACK_STACKS" in found["would miss"] and "can be read" in found["Python"]


def test_a_library_that_is_missing_or_broken(doctor, tmp_path):
    command = shutil.copy(MEMTRACK, tmp_path)
    assert "cannot find" in doctor(command, status=1)["library"]
    (tmp_path / LIBRARY.name).write_text("not a library")
    found = doctor(command, status=1)
    assert "does not load" in found["library"]
    assert "counted NOTHING: the library is not loaded; NVML rose by 96.0" in found["cuda:0"]


@pytest.mark.slow
def test_pytorch_is_found(doctor):
    assert "PyTorch 2." in doctor(PATH=require(CACHE / "torch" / "bin", "torch"))["Python"]
    assert "no PyTorch" in doctor(PATH=require(CACHE / "cupy" / "bin", "torch"))["Python"]


def test_another_vendors_library_is_named_where_it_is_found(doctor, tmp_path):
    assert "XPU" not in doctor()
    shutil.copy(SIM / "libcudart.so.13", tmp_path / "libxpurt.so")
    assert doctor(LD_LIBRARY_PATH=tmp_path)["XPU"] == f"{tmp_path}/libxpurt.so\n"
