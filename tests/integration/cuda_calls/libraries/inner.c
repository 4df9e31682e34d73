/* A plug-in's own dependency: linked to a copy of the runtime, and not to the driver. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>

void *inner_found;

int inner_allocate(size_t bytes)
{
    void *address;

    return cudaMalloc(&address, bytes) ? cudaGetLastError() : 0;
}

void inner_look_up(const char *name)
{
    inner_found = dlsym(RTLD_DEFAULT, name);
}
