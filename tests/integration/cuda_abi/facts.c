/* Prints constants, sizes and offsets, from our declarations or from NVIDIA's. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef FROM_NVIDIA
#define __CUDA_API_VERSION_INTERNAL /* declares the 32-bit forms */
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "shim/vendors/cuda/constants.h"
#define FORMAT(name, value, ...) show(#name, CU_AD_FORMAT_##name);
#else
#include "shim/vendors/cuda/abi.h"
#define FORMAT(name, value, ...) show(#name, value);
#endif
#include "shim/vendors/cuda/formats.h"
#include "shim/vendors/cuda/functions.h"

#define CONSTANT(name, value) show(#name, (uintptr_t)(name));
#define HOOK(symbol, since, ...) show("hooked " #symbol, since);
#define SIZE(type) show("size of " #type, sizeof(type))
#define FIELD(type, field)                          \
    (show(#type "." #field, offsetof(type, field)), \
     show("size of " #type "." #field, sizeof((type *)0)->field))

static void show(const char *what, size_t value)
{
    printf("%s = %zu\n", what, value);
}

static void show_scalars(void)
{
    SIZE(CUresult), SIZE(CUdevice), SIZE(cudaError_t), SIZE(CUarray_format), SIZE(CUdeviceptr);
    SIZE(CUdriverProcAddressQueryResult), SIZE(CUgraphExecUpdateResult), SIZE(CUgraphNodeType);
    SIZE(CUgraphMem_attribute), SIZE(CUmemAllocationHandleType), SIZE(CUmemPool_attribute);
    SIZE(CUpointer_attribute), SIZE(CUstreamCaptureMode), SIZE(CUstreamCaptureStatus);
    SIZE(CUmemGenericAllocationHandle), SIZE(cuuint64_t), SIZE(CUarray), SIZE(CUcontext);
    SIZE(CUevent), SIZE(CUgraph), SIZE(CUgraphExec), SIZE(CUgraphNode), SIZE(CUgreenCtx);
    SIZE(CUmemoryPool), SIZE(CUmipmappedArray), SIZE(CUstream), SIZE(cudaStream_t);
    SIZE(CUlogicalEndpointId), SIZE(CUgraphRecaptureCallback);
}

static void show_structs(void)
{
    SIZE(CUuuid), SIZE(CUmemAllocationProp), FIELD(CUmemAllocationProp, type);
    SIZE(CUmemPoolProps), SIZE(CUDA_MEM_ALLOC_NODE_PARAMS);
    FIELD(CUmemLocation, type), FIELD(CUmemLocation, id), SIZE(CUmemLocation);
    FIELD(CUmemLocation, localized.deviceId), FIELD(CUmemAllocationProp, location);
    FIELD(CUmemPoolProps, allocType), FIELD(CUmemPoolProps, location);
    FIELD(CUDA_MEM_ALLOC_NODE_PARAMS, poolProps), FIELD(CUDA_MEM_ALLOC_NODE_PARAMS, bytesize);
    FIELD(CUDA_MEM_ALLOC_NODE_PARAMS, dptr);
    FIELD(CUgraphNodeParams, type), FIELD(CUgraphNodeParams, alloc.poolProps);
    FIELD(CUlaunchConfig, hStream), SIZE(CUfunction), SIZE(CUkernel);
    FIELD(CUDA_ARRAY_DESCRIPTOR, Width), FIELD(CUDA_ARRAY_DESCRIPTOR, Height);
    FIELD(CUDA_ARRAY_DESCRIPTOR, Format), FIELD(CUDA_ARRAY_DESCRIPTOR, NumChannels);
    FIELD(CUDA_ARRAY3D_DESCRIPTOR, Width), FIELD(CUDA_ARRAY3D_DESCRIPTOR, Height);
    FIELD(CUDA_ARRAY3D_DESCRIPTOR, Depth), FIELD(CUDA_ARRAY3D_DESCRIPTOR, Format);
    FIELD(CUDA_ARRAY3D_DESCRIPTOR, NumChannels), FIELD(CUDA_ARRAY3D_DESCRIPTOR, Flags);
    SIZE(CUDA_ARRAY_DESCRIPTOR_v1), FIELD(CUDA_ARRAY_DESCRIPTOR_v1, Format);
    SIZE(CUDA_ARRAY3D_DESCRIPTOR_v1), FIELD(CUDA_ARRAY3D_DESCRIPTOR_v1, Format);
}

int main(void)
{
    CUDA_CONSTANTS(CONSTANT)
    CUDA_ARRAY_FORMATS(FORMAT)
    CUDA_DRIVER_HOOKS(HOOK)
    show_scalars();
    show_structs();
    return 0;
}
