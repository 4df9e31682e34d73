"""The signatures are checked by compiling signatures.c; this compares the numbers."""

import re

from support.harness import BUILD, CACHE


def test_constants_sizes_and_offsets_equal_nvidias(run):
    ours, nvidia = (
        run(BUILD / "integration" / "cuda_abi" / name, preload=()).stdout
        for name in ("ours", "nvidia")
    )
    assert "CUDA_ERROR_OUT_OF_MEMORY = 2" in nvidia
    assert ours.splitlines() == nvidia.splitlines()


def test_every_variant_of_a_hooked_function_is_hooked_from_its_own_version(run):
    facts = run(BUILD / "integration" / "cuda_abi" / "ours", preload=()).stdout
    ours = set(re.findall(r"hooked (cu[^_ ]+)(?:_v\d)? = (\d+)", facts))
    header = CACHE / "newest_cuda/nvidia/cu13/include/cudaTypedefs.h"
    declared = re.findall(r"\*PFN_(cu[^_]+)_v(\d+)\)", header.read_text())
    theirs = {variant for variant in declared if variant[0] in dict(ours)}
    assert ("cuGraphAddNode", "13040") in theirs
    assert ours ^ theirs == {("cuMemGetInfo", "2000"), ("cuDeviceTotalMem", "2000")}  # 32-bit
