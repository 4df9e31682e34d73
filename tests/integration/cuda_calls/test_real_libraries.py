"""Routing on NVIDIA's own driver and runtimes, which load and answer look-ups with no GPU."""

import os
import re

import pytest
from support.cases import PROGRAMS, exported_functions
from support.harness import CACHE, LIBRARY, ON_GPU, require

pytestmark = pytest.mark.slow


def with_suffix(suffix, names):
    return {name + ending for name in names.split() for ending in ("", suffix)}


# Calls without which some total would be wrong. Kept apart from the library's table on purpose.
MUST_BE_WRAPPED = (
    with_suffix(
        "",
        """cuMemAlloc_v2 cuMemAllocPitch_v2 cuMemAllocManaged cuMemFree_v2
        cuMemAllocHost_v2 cuMemHostAlloc cuMemFreeHost cuMemHostUnregister
        cuMemPoolCreate cuMemPoolDestroy cuMemPoolTrimTo cuEventSynchronize
        cuArrayCreate_v2 cuArray3DCreate_v2 cuArrayDestroy
        cuMipmappedArrayCreate cuMipmappedArrayDestroy
        cuMemCreate cuMemRetainAllocationHandle cuMemRelease cuMemMap cuMemUnmap
        cuMemExportToShareableHandle cuMemImportFromShareableHandle
        cuMulticastBindMem cuMulticastBindAddr cuMulticastUnbind
        cuMemAlloc cuMemAllocPitch cuMemFree cuMemAllocHost cuArrayCreate cuArray3DCreate
        cuMemGetInfo_v2 cuDeviceTotalMem_v2
        cuDeviceGraphMemTrim cuCtxDetach cuGreenCtxDestroy""",
    )
    | with_suffix(
        "_v2",
        """cuGetProcAddress cuMemHostRegister cuCtxSynchronize
        cuCtxDestroy cuDevicePrimaryCtxRelease cuDevicePrimaryCtxReset""",
    )
    | with_suffix(
        "_ptsz",
        """cuMemAllocAsync cuMemAllocFromPoolAsync cuMemFreeAsync cuStreamSynchronize
        cuGraphLaunch cuMemMapArrayAsync cuLaunchKernel cuLaunchKernelEx
        cuLaunchCooperativeKernel""",
    )
)
NEW_IN_13 = {"cuCtxSynchronize_v2"}
MUST_NOT_BE_WRAPPED = {"cuMemGetInfo", "cuDeviceTotalMem", "cuGetExportTable"}

RUNTIME_FOLDERS = [
    CACHE / "cuda11/nvidia/cuda_runtime/lib",
    CACHE / "cuda12/nvidia/cuda_runtime/lib",
    CACHE / "cuda13/nvidia/cu13/lib",
]


@pytest.fixture(params=["installed"] if ON_GPU else ["driver12", "driver13"])
def environment(request):
    """Variables under which a program loads the real libraries."""
    if ON_GPU:
        return {}
    folders = [CACHE / request.param / "cuda-compat", *RUNTIME_FOLDERS]
    return {"LD_LIBRARY_PATH": os.pathsep.join(str(require(path, "nvidia")) for path in folders)}


def compare(run, environment, *command):
    """Checks the answers against a run without the library. Returns the functions they led to."""
    bare = run(*command, env=environment, preload=()).stdout.splitlines()
    ours = run(*command, env=environment, preload=[LIBRARY]).stdout.splitlines()
    assert not any(line.endswith("*") for line in bare)
    assert set(bare) ^ {line.rstrip("*") for line in ours} == set()

    targets = {re.split("[= ]", line)[-1] for line in ours}
    wrapped = {target.rstrip("*") for target in targets if target.endswith("*")}
    direct = {target for target in targets if not target.endswith("*")}
    assert direct & MUST_BE_WRAPPED == set()
    assert wrapped & MUST_NOT_BE_WRAPPED == set()
    assert wrapped & direct == set(), "wrapped on one route and not on another"
    return wrapped, direct


def test_every_look_up_leads_where_it_would_have(run, environment, tmp_path):
    driver = run(PROGRAMS / "routing", "driver_file", env=environment, preload=()).stdout.strip()
    exported = exported_functions(driver)
    unsuffixed = [re.sub(r"(_v\d+)?(_pt[sd][sz])?$", "", name) for name in exported]
    names = tmp_path / "names"
    names.write_text("\n".join(sorted({*exported, *unsuffixed, "", "cuNoSuchCall"})) + "\n")

    wrapped, direct = compare(run, environment, PROGRAMS / "routing", "driver", names)
    assert wrapped >= MUST_BE_WRAPPED - NEW_IN_13
    assert direct >= MUST_NOT_BE_WRAPPED


@pytest.mark.parametrize("runtime", ["11", "12", "13", "real-static12", "real-static13"])
def test_runtime_is_handed_wrappers_and_behaves_the_same(run, environment, runtime):
    wrapped, _ = compare(run, environment, PROGRAMS / f"routing-{runtime}", "runtime")
    assert wrapped >= {"cuMemAlloc_v2", "cuMemFree_v2", "cuMemAllocAsync_ptsz", "cuMemHostAlloc"}
