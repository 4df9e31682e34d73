"""The HIP backend against AMD's real headers and library, which need no GPU to load."""

import ctypes.util
import re
import subprocess
import sys

import pytest
from support.harness import BUILD, LIBRARY, require

pytestmark = pytest.mark.slow
HIP = BUILD / "integration" / "vendors" / "hip"
LATER = {
    "hipGetDevicePropertiesR0000",
    "hipGetDevicePropertiesR0600",
    "hipGraphAddMemAllocNode",
    "hipGetDriverEntryPoint",
    "hipGetDriverEntryPoint_spt",
    "hipGetProcAddress",
    "hipGetProcAddress_spt",
    "hipGraphAddNode",
}
LOOK_UP = """
import ctypes, sys
hip, ours, dl = ctypes.CDLL(sys.argv[1]), ctypes.CDLL(None), ctypes.CDLL("libc.so.6")
ours.memtrack_unwrap.restype = dl.dlvsym.restype = ctypes.c_void_p
for name, version in (word.split("@") for word in sys.argv[2:]):
    found = ctypes.cast(hip[name], ctypes.c_void_p)
    real = dl.dlvsym(ctypes.c_void_p(hip._handle), name.encode(), version.encode())
    assert found.value != real == ours.memtrack_unwrap(found), name
"""


@pytest.fixture
def real():
    require("/usr/include/hip/hip_runtime_api.h", "hip")
    return HIP / "abi_real"


@pytest.fixture
def exports():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
    found = dict(re.findall(r" (hip\w+)@(hip_[\d.]+)", listing))
    assert len(found) > len(LATER)
    return {name: version for name, version in found.items() if name not in LATER}


def test_constants_and_layouts_are_those_of_the_headers(real):
    expected = subprocess.check_output([real], text=True)
    assert subprocess.check_output([HIP / "abi_ours"], text=True) == expected != ""


def test_linked_calls_pass_through_us_unchanged(run, real, exports):
    job = run.unharmed(real, "call", env={"LD_DEBUG": "bindings"})
    bound = re.findall(r"file \S+abi_real \[0\] to \S+libmemtrack.so .* `(hip\w+)'", job.stderr)
    assert set(bound) == set(exports) == {line.split()[0] for line in job.stdout.splitlines()}


@pytest.mark.usefixtures("real")
def test_dlsym_gives_a_wrapper_of_the_real_function(run, exports):
    words = [f"{name}@{version}" for name, version in exports.items()]
    job = run(sys.executable, "-c", LOOK_UP, ctypes.util.find_library("amdhip64"), *words)
    assert job.reports == []


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize("stream", [0, 2])
def test_a_wait_on_a_built_in_stream_is_unharmed(run, stream):
    code = "import ctypes as c, sys; hip = c.CDLL(sys.argv[1]); "
    code += f"print(hip.hipStreamSynchronize(c.c_void_p({stream})))"
    assert run.unharmed(sys.executable, "-c", code, ctypes.util.find_library("amdhip64")).stdout
