#include "tools/simulator/driver/entry.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/simulator/driver/state/capture.h"
#include "tools/simulator/driver/state/descriptor.h"
#include "tools/simulator/private.h"

extern struct entry *__start_entries[], *__stop_entries[];

/* Failures beside the driver's codes. */
enum {
    HANGS = -1,
    CRASHES = -2
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const struct entry *running;
static CUresult fault;
static uint64_t freed_address;
static sim_free_callback *free_callback;
static void *free_argument;

typedef CUresult any_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                              uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static struct {
    struct entry entry;
    const char *symbol; /* of any variant of the function */
    int version;
    any_function *_Atomic displaced[2]; /* by stream flag */
} unknown = {.entry.symbol = SIM_UNKNOWN_VARIANT};

static _Thread_local bool through_unknown;

void driver_lock(void)
{
    pthread_mutex_lock(&lock);
}

void driver_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* What the running call returns because of sim_fault. */
static CUresult kernel_fault(void)
{
    const char *symbol = running->symbol;

    return fault && (strstr(symbol, "Launch") || strstr(symbol, "Synchronize") ||
                     strstr(symbol, "cuFunc") || strstr(symbol, "cuKernel"))
               ? fault
               : CUDA_SUCCESS;
}

CUresult call_enter(struct entry *entry)
{
    struct entry *counted = through_unknown ? &unknown.entry : entry;

    through_unknown = false;
    driver_lock();
    exports_sweep();
    running = entry;
    counted->calls++;
    if (counted->failures_left) {
        counted->failures_left -= counted->failures_left > 0;
        while (counted->failure == HANGS)
            pause();
        if (counted->failure == CRASHES)
            raise(SIGSEGV);
        return counted->failure;
    }
    if (!(entry->needs & ANY_TIME))
        CHECK(driver_status());
    if (entry->needs & CONTEXT)
        CHECK(context_status());
    CHECK(kernel_fault());
    return entry->needs & UNSAFE ? capture_refuse_unsafe_call() : CUDA_SUCCESS;
}

void call_leave(const CUresult *unused)
{
    uint64_t address = freed_address;
    sim_free_callback *callback = free_callback;
    void *argument = free_argument;

    freed_address = 0;
    driver_unlock();
    if (address && callback)
        callback(address, argument);
}

const struct entry *call_entry(void)
{
    return running;
}

void call_freed(uint64_t address)
{
    freed_address = address;
}

/* Every parameter in the API is passed as one word, and no function has more than these. */
#define UNKNOWN_VARIANT(name, per_thread)                                                 \
    static CUresult name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                         uintptr_t f, uintptr_t g, uintptr_t h, uintptr_t i, uintptr_t j, \
                         uintptr_t k)                                                     \
    {                                                                                     \
        through_unknown = true;                                                           \
        return unknown.displaced[per_thread](a, b, c, d, e, f, g, h, i, j, k);            \
    }

UNKNOWN_VARIANT(unknown_legacy, false)
UNKNOWN_VARIANT(unknown_per_thread, true)

static bool is_variant_of(const char *symbol, const char *name)
{
    size_t length = strcspn(symbol, "_");

    return strncmp(symbol, name, length) == 0 && name[length] == '\0';
}

static struct entry *newest_variant(const char *name, int version, bool per_thread, bool *known)
{
    struct entry *best = NULL;

    for (struct entry **at = __start_entries; at < __stop_entries; at++) {
        struct entry *entry = *at;
        if (entry->hidden || !is_variant_of(entry->symbol, name) ||
            per_thread != !!(entry->needs & PER_THREAD))
            continue;
        *known = true;
        if (entry->version <= version && (!best || entry->version > best->version))
            best = entry;
    }
    return best;
}

static CUresult look_up(const char *name, void **function, int version, cuuint64_t flags,
                        CUdriverProcAddressQueryResult *status)
{
    bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, known = false;

    REQUIRE(name && function && version <= SIM_CUDA_VERSION && flags <= 3, INVALID_VALUE);
    struct entry *entry = newest_variant(name, version, per_thread, &known);
    if (!known && per_thread) {
        per_thread = false;
        entry = newest_variant(name, version, false, &known);
    }
    if (!entry) {
        *status = known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                        : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
        return CUDA_ERROR_NOT_FOUND;
    }
    *status = CU_GET_PROC_ADDRESS_SUCCESS;
    *function = entry->function;
    if (unknown.symbol && is_variant_of(unknown.symbol, name) && version >= unknown.version) {
        unknown.displaced[per_thread] = (any_function *)entry->function;
        *function = per_thread ? unknown_per_thread : unknown_legacy;
    }
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    ENTER(cuGetProcAddress, 11030, ANY_TIME);
    CUdriverProcAddressQueryResult ignored;
    return look_up(name, function, version, flags, &ignored);
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    ENTER(cuGetProcAddress_v2, 12000, ANY_TIME);
    CUdriverProcAddressQueryResult ignored;
    CUresult result = look_up(name, function, version, flags, status ? status : &ignored);
    return result == CUDA_ERROR_NOT_FOUND ? ANSWER(function, NULL) : result;
}

static struct entry *entry_for(const char *symbol)
{
    if (strcmp(symbol, SIM_UNKNOWN_VARIANT) == 0)
        return &unknown.entry;
    for (struct entry **at = __start_entries; at < __stop_entries; at++)
        if (strcmp((*at)->symbol, symbol) == 0)
            return *at;
    die("no such function", symbol);
}

static const char *some_variant_of(const char *name)
{
    for (struct entry **at = __start_entries; at < __stop_entries; at++)
        if (is_variant_of((*at)->symbol, name))
            return (*at)->symbol;
    die("no such function", name);
}

uint64_t sim_call_count(const char *symbol)
{
    driver_lock();
    uint64_t calls = entry_for(symbol)->calls;
    driver_unlock();
    return calls;
}

void sim_fail(const char *symbol, int count, int code)
{
    struct entry *entry = entry_for(symbol);

    driver_lock();
    entry->failures_left = count;
    entry->failure = code;
    driver_unlock();
}

__attribute__((constructor)) static void read_failure(void)
{
    const char *order = getenv("SIM_FAIL"), *how = order ? strchr(order, '=') : NULL;
    char symbol[64] = "";

    if (!order)
        return;
    if (!how || (size_t)(how - order) >= sizeof symbol)
        die("SIM_FAIL is not SYMBOL=HOW", order);
    memcpy(symbol, order, how++ - order);
    sim_fail(symbol, SIM_ALWAYS,
             !strcmp(how, "hang")    ? HANGS
             : !strcmp(how, "crash") ? CRASHES
                                     : (int)strtol(how, NULL, 10));
}

void sim_fault(int code)
{
    driver_lock();
    fault = code;
    driver_unlock();
}

void sim_on_free(sim_free_callback *callback, void *argument)
{
    driver_lock();
    free_callback = callback;
    free_argument = argument;
    driver_unlock();
}

void sim_offer_unknown_variant(const char *name, int version)
{
    driver_lock();
    unknown.symbol = some_variant_of(name);
    unknown.version = version;
    driver_unlock();
}

void sim_hide(const char *name)
{
    some_variant_of(name);
    driver_lock();
    for (struct entry **at = __start_entries; at < __stop_entries; at++)
        (*at)->hidden |= is_variant_of((*at)->symbol, name);
    driver_unlock();
}
