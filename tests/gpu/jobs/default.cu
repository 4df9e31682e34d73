/* Built with nvcc's defaults, so the runtime is static and its cudaMalloc cannot be interposed. */
#include <stdio.h>

__global__ void store(int *target)
{
    target[threadIdx.x] = 42;
}

int main()
{
    int *kept = nullptr, *passing = nullptr, result = 0;

    cudaMalloc(&kept, 48 << 20);
    cudaMalloc(&passing, 16 << 20);
    store<<<1, 32>>>(kept);
    cudaMemcpy(&result, kept, sizeof result, cudaMemcpyDeviceToHost);
    cudaFree(passing);
    puts(cudaGetErrorString(cudaGetLastError()));
    return result != 42;
}
