/* A stand-in for a training job that knows nothing of memtrack: it takes memory as one would, and
 * computes nothing. It calls the driver directly, so it runs on any driver from CUDA 11.2 on.
 * With an argument it only tells, by its status, whether there is a GPU. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define MIB ((size_t)1 << 20)
#define KEEP_FRAME __attribute__((noinline))
enum {
    LAYERS = 6,
    STEPS = 20
};

static void check(CUresult result, const char *what)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "train: %s failed with code %d\n", what, (int)result);
        exit(1);
    }
}
#define CHECK(call) check(call, #call)

static CUdeviceptr weights[LAYERS], moments[LAYERS], activations[LAYERS];

KEEP_FRAME static void load_weights(void)
{
    for (int layer = 0; layer < LAYERS; layer++)
        CHECK(cuMemAlloc(&weights[layer], 24 * MIB));
}

KEEP_FRAME static void create_optimizer(void)
{
    for (int layer = 0; layer < LAYERS; layer++)
        CHECK(cuMemAlloc(&moments[layer], 48 * MIB));
}

KEEP_FRAME static void forward(size_t batch)
{
    for (int layer = 0; layer < LAYERS; layer++)
        CHECK(cuMemAllocAsync(&activations[layer], batch * 10 * MIB, NULL));
}

KEEP_FRAME static void backward(void)
{
    for (int layer = LAYERS; layer-- > 0;)
        CHECK(cuMemFreeAsync(activations[layer], NULL));
    CHECK(cuStreamSynchronize(NULL));
}

int main(int argc, char **argv)
{
    CUcontext context;
    CUdevice device;
    void *staging;

    (void)argv;
    if (argc > 1)
        return cuInit(0) != CUDA_SUCCESS || cuDeviceGet(&device, 0) != CUDA_SUCCESS;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuMemAllocHost(&staging, 16 * MIB));
    load_weights();
    create_optimizer();
    for (size_t step = 0; step < STEPS; step++) {
        forward(4 + step % 5);
        backward();
    }
    for (int layer = 0; layer < LAYERS; layer++) {
        CHECK(cuMemFree(moments[layer]));
        CHECK(cuMemFree(weights[layer]));
    }
    CHECK(cuMemFreeHost(staging));
    return 0;
}
