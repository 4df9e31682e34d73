/* Compiles only if our declarations of NVML and NVTX agree with NVIDIA's headers. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <nvtx3/nvToolsExt.h>

#include "shim/vendors/cuda/nvml/abi.h"
#include "shim/vendors/cuda/nvtx/abi.h"

#define SAME(ours, theirs) _Static_assert((ours) == (theirs), #ours " is not " #theirs);
#define SAME_SIZE(ours, theirs) SAME(sizeof(struct ours), sizeof(theirs))
#define SAME_FIELD(ours, theirs, field)                         \
    SAME(offsetof(struct ours, field), offsetof(theirs, field)) \
    SAME(sizeof((struct ours *)0)->field, sizeof((theirs *)0)->field)

SAME(NVML_OK, NVML_SUCCESS)
SAME(NVML_SHUT_DOWN, NVML_ERROR_UNINITIALIZED)
SAME(NVML_NO_FIGURE, (unsigned long long)NVML_VALUE_NOT_AVAILABLE)
SAME(NVML_MEMORY_V2_TAG, nvmlMemory_v2)
SAME_SIZE(nvml_process, nvmlProcessInfo_v2_t)
SAME_FIELD(nvml_process, nvmlProcessInfo_v2_t, pid)
SAME_FIELD(nvml_process, nvmlProcessInfo_v2_t, usedGpuMemory)
SAME_SIZE(nvml_memory, nvmlMemory_t)
SAME_FIELD(nvml_memory, nvmlMemory_t, used)
SAME_SIZE(nvml_memory_v2, nvmlMemory_v2_t)
SAME_FIELD(nvml_memory_v2, nvmlMemory_v2_t, version)
SAME_FIELD(nvml_memory_v2, nvmlMemory_v2_t, used)

#undef NVML_PROCESS
#undef NVML_MEMORY
#undef NVML_MEMORY_V2
#define NVML_PROCESS nvmlProcessInfo_v2_t
#define NVML_MEMORY nvmlMemory_t
#define NVML_MEMORY_V2 nvmlMemory_v2_t
#define SIGNATURE(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned parameters), #name);
NVML_FUNCTIONS(SIGNATURE)

SAME_SIZE(nvtx_event, nvtxEventAttributes_t)
SAME_FIELD(nvtx_event, nvtxEventAttributes_t, size)
SAME_FIELD(nvtx_event, nvtxEventAttributes_t, messageType)
SAME_FIELD(nvtx_event, nvtxEventAttributes_t, message)
SAME_FIELD(nvtx_callbacks, NvtxExportTableCallbacks, struct_size)
SAME_FIELD(nvtx_callbacks, NvtxExportTableCallbacks, GetModuleFunctionTable)
#define CONSTANT(name, value) SAME(value, NVTX_##name)
NVTX_CONSTANTS(CONSTANT)
#define PLACE(module, name, place, function) SAME(place, NVTX_CBID_##module##_##name)
NVTX_CALLBACKS(PLACE)
