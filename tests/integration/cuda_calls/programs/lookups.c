/* Reaches the driver by look-ups alone: nothing of CUDA's is linked. */
#include <dirent.h>

#include "tests/support/case.h"

typedef CUresult first_get_proc_address(const char *, void **, int, cuuint64_t);

/* Finds a function, given its exported name and the name that cuGetProcAddress knows it by. */
typedef void *finder(const char *symbol, const char *name);
#define STRING(text) #text
#define FIND(find, function) ((__typeof__(function) *)find(STRING(function), #function))

#define VERSION 12000

static const char *driver_path = "libcuda.so.1";

static void *by_handle(const char *symbol, const char *name)
{
    (void)name;
    return symbol_in(driver_path, symbol);
}

static void *by_default_scope(const char *symbol, const char *name)
{
    (void)name;
    REQUIRE(dlopen(driver_path, RTLD_NOW | RTLD_GLOBAL));
    return dlsym(RTLD_DEFAULT, symbol);
}

static void *by_first_form(const char *symbol, const char *name)
{
    first_get_proc_address *get = driver_symbol("cuGetProcAddress");
    void *function = NULL;

    (void)symbol;
    OK(get("cuGetProcAddress", (void **)&get, 11030, 0));
    OK(get(name, &function, VERSION, 0));
    return function;
}

static void *variant(const char *name, int version, cuuint64_t flags)
{
    __typeof__(cuGetProcAddress) *get = driver_symbol("cuGetProcAddress_v2");
    void *function = NULL;

    OK(get("cuGetProcAddress", (void **)&get, VERSION, 0, NULL));
    OK(get(name, &function, version, flags, NULL));
    return function;
}

static void *by_second_form(const char *symbol, const char *name)
{
    (void)symbol;
    return variant(name, VERSION, 0);
}

static void start(finder *find)
{
    CUcontext context;

    OK(FIND(find, cuInit)(0));
    OK(FIND(find, cuDevicePrimaryCtxRetain)(&context, 0));
    OK(FIND(find, cuCtxSetCurrent)(context));
}

static void plain_through(finder *find)
{
    __typeof__(cuMemAlloc) *allocate_block = FIND(find, cuMemAlloc);
    __typeof__(cuMemFree) *free_block = FIND(find, cuMemFree);
    CUdeviceptr first, other;

    start(find);
    OK(allocate_block(&first, 40 * MiB));
    OK(allocate_block(&other, 20 * MiB));
    OK(free_block(first));
    OK(allocate_block(&other, 4 * MiB));
}

static void handle(void)
{
    plain_through(by_handle);
}

static void default_scope(void)
{
    plain_through(by_default_scope);
}

static void first_form(void)
{
    plain_through(by_first_form);
}

static void second_form(void)
{
    plain_through(by_second_form);
}

static void stream_variants(void)
{
    cuuint64_t per_thread = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    __typeof__(cuMemAllocAsync) *legacy_allocate = variant("cuMemAllocAsync", VERSION, 0);
    __typeof__(cuMemAllocAsync) *own_allocate = variant("cuMemAllocAsync", VERSION, per_thread);
    __typeof__(cuMemFreeAsync) *own_free = variant("cuMemFreeAsync", VERSION, per_thread);
    CUdeviceptr address;

    start(by_second_form);
    OK(legacy_allocate(&address, MiB, NULL));
    OK(own_allocate(&address, 2 * MiB, NULL));
    OK(own_allocate(&address, 4 * MiB, NULL));
    OK(own_free(address, NULL));
    step("done");
    EXPECT(SIM(sim_call_count)("cuMemAllocAsync"), 1);
    EXPECT(SIM(sim_call_count)("cuMemAllocAsync_ptsz"), 2);
    EXPECT(SIM(sim_call_count)("cuMemFreeAsync"), 0);
    EXPECT(SIM(sim_call_count)("cuMemFreeAsync_ptsz"), 1);
}

static void version_variants(void)
{
    __typeof__(cuDevicePrimaryCtxReset) *old_reset = variant("cuDevicePrimaryCtxReset", 7000, 0);
    __typeof__(cuDevicePrimaryCtxReset) *new_reset = variant("cuDevicePrimaryCtxReset", 11000, 0);

    plain_through(by_second_form);
    OK(old_reset(0));
    EXPECT(SIM(sim_call_count)("cuDevicePrimaryCtxReset"), 1);
    EXPECT(SIM(sim_call_count)("cuDevicePrimaryCtxReset_v2"), 0);
    plain_through(by_second_form);
    OK(new_reset(0));
    EXPECT(SIM(sim_call_count)("cuDevicePrimaryCtxReset"), 1);
    EXPECT(SIM(sim_call_count)("cuDevicePrimaryCtxReset_v2"), 1);
}

static void unknown_variant(void)
{
    CUdeviceptr address;

    SIM(sim_offer_unknown_variant)("cuMemAlloc", VERSION + 10);
    __typeof__(cuMemAlloc) *unknown = variant("cuMemAlloc", VERSION + 10, 0);
    plain_through(by_second_form);
    OK(unknown(&address, MiB));
    EXPECT(SIM(sim_call_count)(SIM_UNKNOWN_VARIANT), 1);
    EXPECT(SIM(sim_call_count)("cuMemAlloc_v2"), 3);
}

static void missing_name(void)
{
    first_get_proc_address *get = driver_symbol("cuGetProcAddress");
    void *untouched = &untouched;

    SIM(sim_hide)("cuMemAllocManaged");
    REQUIRE(!variant("cuMemAllocManaged", VERSION, 0));
    EXPECT(get("cuMemAllocManaged", &untouched, VERSION, 0), CUDA_ERROR_NOT_FOUND);
    REQUIRE(untouched == &untouched);
    plain_through(by_second_form);
}

static void print_lookup(void *scope, const char *name)
{
    bool found = dlsym(scope, name);
    const char *error = dlerror();
    printf("%s: %s, %s\n", name, found ? "found" : "missing", error ? error : "no error");
    REQUIRE(!dlerror());
}

static void errors(void)
{
    void *scopes[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen("libc.so.6", RTLD_NOW),
                      dlopen(driver_path, RTLD_NOW)};
    const char *names[] = {"puts", "no_such_symbol", "cuMemAlloc_v2", "cuNoSuchCall", "cudaMalloc"};

    for (size_t scope = 0; scope < COUNT(scopes); scope++)
        for (size_t name = 0; name < COUNT(names); name++)
            print_lookup(scopes[scope], names[name]);
}

/* The argument is the driver's full path. */
static void late_driver(void)
{
    REQUIRE(!dlsym(RTLD_DEFAULT, "cudaMalloc"));
    REQUIRE(!dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    REQUIRE(!dlsym(RTLD_DEFAULT, "cuGetProcAddress"));
    driver_path = case_argument;
    plain_through(by_handle);
}

/* The argument is a library that makes look-ups of its own. */
static void from_plugin(void)
{
    const char *(*open_sibling)(void) = symbol_in(case_argument, "open_sibling");
    printf("%s\n", open_sibling());
}

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;

    REQUIRE(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static void only_lookups(void)
{
    REQUIRE(FIND(by_handle, cuMemAlloc));
    REQUIRE(FIND(by_second_form, cuMemAlloc));
    printf("threads: %d\n", count_entries("/proc/self/task"));
    printf("descriptors: %d\n", count_entries("/proc/self/fd"));
}

MAIN(CASE(handle), CASE(default_scope), CASE(first_form), CASE(second_form), CASE(stream_variants),
     CASE(version_variants), CASE(unknown_variant), CASE(missing_name), CASE(errors),
     CASE(late_driver), CASE(from_plugin), CASE(only_lookups))
