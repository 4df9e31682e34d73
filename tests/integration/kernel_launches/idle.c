#include <cuda.h>

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream,
                        void **parameters, void **extra)
{
    return CUDA_SUCCESS;
}
