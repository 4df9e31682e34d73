// Unoptimised, as nvcc builds host code by default, so the header's templates keep their frames.
#include <cuda_runtime.h>

int main()
{
    float *plain, *pooled;

    return cudaMalloc(&plain, 2 << 20) || cudaMallocAsync(&pooled, 4 << 20, nullptr);
}
