#include "tools/cli/doctor/self_test.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim/vendors/cuda/abi.h"
#define MEMTRACK_IMPLEMENTATION
#include "shim/memtrack.h"
#include "tools/cli/doctor/nvidia.h"
#include "tools/cli/doctor/probe.h"
#include "tracker/base/os.h"
#include "tracker/settings.h"

#define DEVICE_VARIABLE "_MEMTRACK_DOCTOR_DEVICE"
#define MIB (UINT64_C(1) << 20)
/* Whole pages each, and different, so that a count tells which one was missed. */
#define BLOCK_BYTES (64 * MIB)
#define HANDLE_BYTES (32 * MIB)
/* For the driver's page tables. */
#define NVML_TOLERANCE (8 * MIB)
/* With less free, our context could be what makes a running job fail. */
#define LEAST_FREE (1024 * MIB)

enum {
    FIRST_VERDICT_STATUS = 64, /* so that no other exit reads as a verdict */
    ROUNDS = 3,
    LOOK_UP_VERSION = 11030 /* the first that has cuGetProcAddress */
};

enum moment {
    BEFORE,
    HELD,
    AFTER,
    MOMENTS
};

struct self_test {
    int device;
    void *driver, *nvml;
    struct uuid uuid;
    int (*stats)(const char *backend, int device, struct memtrack_stats *stats);
    uint64_t bytes;
    uint64_t counted[MOMENTS];
    struct reading readings[MOMENTS];
};

static _Noreturn void conclude(enum verdict verdict)
{
    exit(FIRST_VERDICT_STATUS + (int)verdict);
}

static void require(const struct self_test *test, const char *step, int error)
{
    if (!error)
        return;
    if (error == CUDA_ERROR_OUT_OF_MEMORY)
        printf("not tried: the device is too full to %s\n", step);
    else if (error == CUDA_ERROR_DEVICE_UNAVAILABLE)
        puts("not tried: the device is busy: another process has it in exclusive mode, or its "
             "compute mode is prohibited");
    else
        printf("not tried: cannot %s: %s\n", step, nvidia_error(test->driver, error));
    conclude(VERDICT_NOT_TRIED);
}

static void open_device(struct self_test *test, int ordinal)
{
    struct reading *now = &test->readings[BEFORE];
    void *driver = test->driver;
    CUcontext context;

    require(test, "start the driver", CALL(driver, cuInit, unsigned)(0));
    require(test, "find it", CALL(driver, cuDeviceGet, int *, int)(&test->device, ordinal));
    test->uuid = nvidia_uuid(driver, test->device);
    if (test->nvml && !nvidia_read_usage(test->nvml, test->uuid.text, now) && now->has_device &&
        now->free < LEAST_FREE && now->free < now->used) {
        printf("not tried: the device is full: %s is free, which its jobs may need\n",
               format_size(now->free).text);
        conclude(VERDICT_NOT_TRIED);
    }
    require(test, "make a context",
            CALL(driver, cuDevicePrimaryCtxRetain, CUcontext *, int)(&context, test->device));
    require(test, "use the context", CALL(driver, cuCtxSetCurrent, CUcontext)(context));
}

/* As a CUDA runtime finds it. */
static void *look_up(void *driver, const char *name, const char *symbol)
{
    typedef int finder(const char *, void **, int, cuuint64_t);
    finder *find = (finder *)dlsym(driver, "cuGetProcAddress");
    void *function = NULL;

    return find && !find(name, &function, LOOK_UP_VERSION, 0) && function
               ? function
               : nvidia_function(driver, symbol);
}

static void observe(struct self_test *test, enum moment moment, uint64_t pause)
{
    struct memtrack_stats stats = {.size = sizeof stats};

    nap(pause);
    if (test->stats)
        test->stats("cuda", test->device, &stats);
    test->counted[moment] = stats.reserved;
    if (test->nvml)
        nvidia_read_usage(test->nvml, test->uuid.text, &test->readings[moment]);
}

/* A block through cuGetProcAddress, and a handle through dlsym where the device has such. */
static void allocate_and_free(struct self_test *test, uint64_t pause)
{
    typedef CUmemGenericAllocationHandle handle_type;
    typedef int allocator(CUdeviceptr *, size_t), releaser(CUdeviceptr);
    typedef int creator(handle_type *, size_t, const void *, unsigned long long);
    void *driver = test->driver;
    allocator *allocate = (allocator *)look_up(driver, "cuMemAlloc", "cuMemAlloc_v2");
    releaser *release = (releaser *)look_up(driver, "cuMemFree", "cuMemFree_v2");
    creator *create = (creator *)dlsym(driver, "cuMemCreate");
    CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = test->device}};
    CUdeviceptr block;
    handle_type handle;
    bool has_handle;

    observe(test, BEFORE, 0);
    require(test, "allocate", allocate(&block, BLOCK_BYTES));
    has_handle = create && !create(&handle, HANDLE_BYTES, &properties, 0);
    test->bytes = BLOCK_BYTES + (has_handle ? HANDLE_BYTES : 0);
    observe(test, HELD, pause);
    require(test, "free", release(block));
    if (has_handle)
        require(test, "free", CALL(driver, cuMemRelease, handle_type)(handle));
    observe(test, AFTER, pause);
}

static bool tell_count(const struct self_test *test)
{
    const uint64_t *counted = test->counted;
    bool right = !counted[BEFORE] && counted[HELD] == test->bytes && !counted[AFTER];

    printf("allocated %s; ", format_size(test->bytes).text);
    if (!test->stats)
        printf("memtrack counted NOTHING: the library is not loaded");
    else if (right)
        printf("memtrack counted %s", format_size(counted[HELD]).text);
    else
        printf("memtrack MISCOUNTED: %s B before, %s B then, %s B once freed",
               format_count(counted[BEFORE]).text, format_count(counted[HELD]).text,
               format_count(counted[AFTER]).text);
    return right;
}

struct movement {
    int64_t rise, fall;
    bool known;
};

static struct movement movement_of(const uint64_t *bytes, bool known)
{
    return (struct movement){(int64_t)(bytes[HELD] - bytes[BEFORE]),
                             (int64_t)(bytes[HELD] - bytes[AFTER]), known};
}

/* An entry of 0 bytes is no figure, since the process has a context. */
static struct movement movement_of_process(const struct self_test *test, unsigned pid)
{
    uint64_t bytes[MOMENTS] = {0};

    for (int moment = 0; moment < MOMENTS; moment++) {
        const struct reading *reading = &test->readings[moment];

        for (unsigned i = 0; i < reading->count; i++) {
            const struct nvml_process *process = &reading->processes[i];

            if (process->pid == pid && process->usedGpuMemory != NVML_NO_FIGURE)
                bytes[moment] += process->usedGpuMemory;
        }
    }
    return movement_of(bytes, bytes[BEFORE] && bytes[HELD] && bytes[AFTER]);
}

static struct movement movement_of_device(const struct self_test *test)
{
    const struct reading *at = test->readings;

    return movement_of((uint64_t[]){at[BEFORE].used, at[HELD].used, at[AFTER].used},
                       at[BEFORE].has_device && at[HELD].has_device && at[AFTER].has_device);
}

static bool follows(struct movement movement, uint64_t bytes)
{
    return movement.known && (uint64_t)llabs(movement.rise - (int64_t)bytes) <= NVML_TOLERANCE &&
           (uint64_t)llabs(movement.fall - (int64_t)bytes) <= NVML_TOLERANCE;
}

static void describe_movement(struct movement movement, struct buffer *text)
{
    if (!movement.rise && !movement.fall)
        buffer_add_text(text, "NVML DID NOT MOVE");
    else
        buffer_format(text, "NVML %s by %s", movement.rise < 0 ? "fell" : "rose",
                      format_size((uint64_t)llabs(movement.rise)).text);
    if ((uint64_t)llabs(movement.rise - movement.fall) > NVML_TOLERANCE)
        buffer_format(text, " and then %s by %s", movement.fall < 0 ? "rose" : "fell",
                      format_size((uint64_t)llabs(movement.fall)).text);
}

/* The pid whose entry followed our calls, if it is ours or the only one. */
static bool find_own_pid(const struct self_test *test, unsigned *pid)
{
    const struct reading *held = &test->readings[HELD];
    bool found = false;

    *pid = (unsigned)getpid();
    if (follows(movement_of_process(test, *pid), test->bytes))
        return true;
    for (unsigned i = 0; i < held->count; i++) {
        if (!follows(movement_of_process(test, held->processes[i].pid), test->bytes))
            continue;
        if (found && *pid != held->processes[i].pid)
            return false;
        found = true;
        *pid = held->processes[i].pid;
    }
    return found;
}

/* `settled` is false if another round may say more. */
static enum verdict judge_nvml(const struct self_test *test, struct buffer *text, bool *settled)
{
    struct movement own = movement_of_process(test, (unsigned)getpid());
    struct movement whole = movement_of_device(test);
    unsigned pid;

    if ((*settled = find_own_pid(test, &pid))) {
        describe_movement(movement_of_process(test, pid), text);
        buffer_add_text(text, " for this process");
        if (pid != (unsigned)getpid())
            buffer_format(text, ", listed under pid %u: the host's pid in a container, or MPS's",
                          pid);
        return VERDICT_SEEN;
    }
    if (own.known) {
        describe_movement(own, text);
        buffer_add_text(text, " for this process, which is WRONG");
        return VERDICT_NVML_WRONG;
    }
    *settled = !whole.known || follows(whole, test->bytes);
    if (!whole.known) {
        buffer_add_text(text,
                        test->nvml ? "NVML gave no figure" : "NVML cannot be asked (see above)");
        return VERDICT_NO_OWN_FIGURE;
    }
    describe_movement(whole, text);
    buffer_add_text(text, " for the whole device, and has no figure for this process");
    return whole.rise || whole.fall ? VERDICT_NO_OWN_FIGURE : VERDICT_NVML_WRONG;
}

void self_test_enter_if_child(void)
{
    static struct self_test test;
    const char *ordinal = getenv(DEVICE_VARIABLE);
    const struct memtrack_api *api;
    enum verdict verdict = VERDICT_SEEN;
    struct buffer text = {0};
    bool counted = true, settled = false;

    if (!ordinal)
        return;
    setvbuf(stdout, NULL, _IONBF, 0);
    if ((api = dlsym(RTLD_DEFAULT, "memtrack_api_table")))
        test.stats = api->stats;
    if (!(test.driver = dlopen(DRIVER_NAME, RTLD_NOW))) {
        printf("not tried: %s\n", dlerror());
        conclude(VERDICT_NOT_TRIED);
    }
    if (!getenv(SETTING_PREFIX "NVML") && (test.nvml = dlopen(NVML_NAME, RTLD_LAZY)))
        CALL(test.nvml, nvmlInit_v2, void)();
    open_device(&test, (int)strtol(ordinal, NULL, 10));
    /* NVML may lag, and a neighbour may move at the same time. */
    for (uint64_t round = 0; round < ROUNDS && !settled; round++) {
        allocate_and_free(&test, round * 100 * MILLISECOND);
        if (!round)
            counted = tell_count(&test);
        buffer_truncate(&text, 0);
        verdict = judge_nvml(&test, &text, &settled);
    }
    printf("; %s\n", buffer_text(&text));
    buffer_free(&text);
    CALL(test.driver, cuDevicePrimaryCtxRelease, int)(test.device);
    conclude(counted ? verdict : VERDICT_MEMTRACK_WRONG);
}

static struct {
    char ordinal[16];
    bool with_nvml;
} order;

static bool start_child(const char *library)
{
    if (library ? !probe_use_library(library) : unsetenv("LD_PRELOAD"))
        return false;
    setenv(DEVICE_VARIABLE, order.ordinal, 1);
    setenv(SETTING_PREFIX "REPORT", "off", 1);
    if (order.with_nvml)
        unsetenv(SETTING_PREFIX "NVML");
    else
        setenv(SETTING_PREFIX "NVML", "off", 1);
    execl("/proc/self/exe", "memtrack", "doctor", (char *)NULL);
    perror("cannot be checked");
    return false;
}

/* VERDICTS if it did not get as far as one. */
static enum verdict attempt(const char *library, struct buffer *said)
{
    int verdict = probe_status(start_child, library, PROBE_SLOW, said) - FIRST_VERDICT_STATUS;

    return verdict >= 0 && verdict < VERDICTS ? (enum verdict)verdict : VERDICTS;
}

enum verdict self_test_run(int ordinal, const char *library, bool with_nvml, struct buffer *said)
{
    struct buffer unheard = {0};
    enum verdict verdict;

    snprintf(order.ordinal, sizeof order.ordinal, "%d", ordinal);
    order.with_nvml = with_nvml;
    if ((verdict = attempt(library, said)) != VERDICTS)
        return verdict;
    if (library)
        verdict = attempt(NULL, &unheard);
    buffer_free(&unheard);
    buffer_format(said, "\n%s\n",
                  verdict == VERDICTS ? "the driver fails so without memtrack too"
                                      : "it does NOT fail so without memtrack");
    return verdict == VERDICTS ? VERDICT_NOT_TRIED : VERDICT_MEMTRACK_WRONG;
}
