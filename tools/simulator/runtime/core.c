/* How the runtime finds the driver, gives each thread a context, keeps errors, and ends. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tools/simulator/private.h"
#include "tools/simulator/runtime/runtime.h"
#include "tools/simulator/sim.h"

struct driver_functions simrt_drivers[2];

static const struct driver_functions *const driver = simrt_drivers;
static const struct sim_private_table *private_table;
static void *get_proc_address;
static int load_result = cudaErrorInsufficientDriver, init_result;
static atomic_bool unloading;
static _Atomic CUcontext primaries[SIM_MAX_DEVICES]; /* one reference to each */

static _Thread_local int chosen_device;
static _Thread_local cudaError_t last_error;

static CUresult look_up(const char *name, void **function, int version, cuuint64_t flags,
                        CUdriverProcAddressQueryResult *status)
{
    if (RUNTIME_VERSION < 12000)
        return ((__typeof__(cuGetProcAddress) *)get_proc_address)(name, function, version, flags);
    return ((__typeof__(cuGetProcAddress_v2) *)get_proc_address)(name, function, version, flags,
                                                                 status);
}

static void *function_for(const char *name, int version, bool per_thread)
{
    CUdriverProcAddressQueryResult status;
    void *function = NULL;

    if (version <= RUNTIME_VERSION)
        look_up(name, &function, per_thread && version < 7000 ? 7000 : version,
                per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, &status);
    return function;
}

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    int version;

    if (library)
        get_proc_address =
            dlsym(library, RUNTIME_VERSION < 12000 ? "cuGetProcAddress" : "cuGetProcAddress_v2");
    if (!get_proc_address)
        return;
    function_for("", RUNTIME_VERSION, false);
#define PLAIN(name, suffix, since) simrt_drivers[0].name = function_for(#name, since, false);
#define STREAM(name, suffix, since) \
    PLAIN(name, suffix, since) simrt_drivers[1].name = function_for(#name, since, true);
    DRIVER_FUNCTIONS(PLAIN, STREAM)
    if (driver->cuGetExportTable((const void **)&private_table,
                                 (const CUuuid *)SIM_PRIVATE_TABLE_ID) == CUDA_SUCCESS)
        load_result = driver->cuDriverGetVersion(&version);
}

static void release_contexts(void)
{
    unloading = true;
    private_table->begin_exit();
    for (int device = 0; device < SIM_MAX_DEVICES; device++)
        if (primaries[device])
            driver->cuDevicePrimaryCtxRelease(device);
}

/* The handler is registered after the driver's, so it runs before it. */
static void initialise(void)
{
    init_result = driver->cuInit(0);
    if (init_result == CUDA_SUCCESS)
        atexit(release_contexts);
}

/* Retaining also revives a context that was reset; any reference but the first is given back. */
static int enter_primary(int device)
{
    CUcontext context = primaries[device];

    if (context) {
        CHECK(driver->cuCtxSetCurrent(context));
        if (private_table->thread_state().usable)
            return cudaSuccess;
    }
    CHECK(driver->cuDevicePrimaryCtxRetain(&context, device));
    if (atomic_exchange(&primaries[device], context))
        CHECK(driver->cuDevicePrimaryCtxRelease(device));
    return driver->cuCtxSetCurrent(context);
}

static int current_device(void)
{
    int device = private_table->thread_state().device;

    return device < 0 ? chosen_device : device;
}

int simrt_prepare(enum readiness readiness)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT, initialised = PTHREAD_ONCE_INIT;

    if (unloading)
        return cudaErrorCudartUnloading;
    pthread_once(&loaded, load);
    if (load_result || readiness == LOADED)
        return load_result;
    pthread_once(&initialised, initialise);
    if (init_result || readiness == INITIALISED)
        return init_result;
    struct sim_thread_state thread = private_table->thread_state();
    if (thread.device >= 0 && (!thread.primary || (thread.usable && primaries[thread.device])))
        return cudaSuccess;
    return enter_primary(current_device());
}

cudaError_t simrt_finish(int result)
{
    if (result)
        last_error = result;
    return result;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;

    last_error = cudaSuccess;
    return error;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

const char *cudaGetErrorString(cudaError_t error)
{
    const char *text = NULL;

    simrt_prepare(LOADED);
    if (driver->cuGetErrorString)
        driver->cuGetErrorString((CUresult)error, &text);
    return text ? text : "unrecognized error code";
}

const char *cudaGetErrorName(cudaError_t error)
{
    switch (error) {
#define NAME(code) \
    case code:     \
        return #code
        NAME(cudaSuccess);
        NAME(cudaErrorInvalidValue);
        NAME(cudaErrorMemoryAllocation);
        NAME(cudaErrorInitializationError);
        NAME(cudaErrorCudartUnloading);
        NAME(cudaErrorNoDevice);
        NAME(cudaErrorInvalidDevice);
        NAME(cudaErrorNotSupported);
        NAME(cudaErrorStreamCaptureUnsupported);
        NAME(cudaErrorStreamCaptureInvalidated);
    default:
        return "unrecognized error code";
    }
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    REQUIRE(version, cudaErrorInvalidValue);
    *version = RUNTIME_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    REQUIRE(device, cudaErrorInvalidValue);
    CHECK(simrt_finish(simrt_prepare(INITIALISED)));
    *device = current_device();
    return cudaSuccess;
}

/* From 12.0 on, choosing a device creates its context at once. */
cudaError_t cudaSetDevice(int device)
{
    int count = 0;

    CHECK(ASK(cuDeviceGetCount, &count));
    REQUIRE(device >= 0 && device < count, cudaErrorInvalidDevice);
    chosen_device = device;
    if (RUNTIME_VERSION < 12000)
        return ASK(cuCtxSetCurrent, primaries[device]);
    return simrt_finish(enter_primary(device));
}

cudaError_t cudaDeviceReset(void)
{
    CHECK(simrt_finish(simrt_prepare(INITIALISED)));
    struct sim_thread_state thread = private_table->thread_state();
    if (thread.device >= 0 && !thread.primary)
        return cudaSuccess;
    return ASK(cuDevicePrimaryCtxReset, current_device());
}

static cudaError_t entry_point(const char *name, void **function, int version,
                               unsigned long long flags, void *status, bool per_thread)
{
    if (flags == cudaEnableDefault && per_thread)
        flags = cudaEnablePerThreadDefaultStream;
    return simrt_finish(simrt_prepare(INITIALISED)
                            ?: (int)look_up(name, function, version, flags, status));
}

/* Runtime 11 has no `status` parameter, and look_up does not touch it there. */
TWINS(cudaGetDriverEntryPoint, _ptsz,
      (const char *name, void **function, unsigned long long flags,
       enum cudaDriverEntryPointQueryResult *status),
      entry_point(name, function, RUNTIME_VERSION, flags, status, per_thread))
#if RUNTIME_VERSION >= 12050
TWINS(cudaGetDriverEntryPointByVersion, _ptsz,
      (const char *name, void **function, unsigned version, unsigned long long flags,
       enum cudaDriverEntryPointQueryResult *status),
      entry_point(name, function, version, flags, status, per_thread))
#endif
DEFINE(cudaDriverGetVersion, (int *version), CALL_WHEN(LOADED, false, cuDriverGetVersion, version))
