/* Memory that is allocated and freed in one call each, through the linked driver. */
#include <errno.h>
#include <unistd.h>

#include "tests/support/case.h"

static void plain(void)
{
    use_device(0);
    CUdeviceptr first = allocate(40 * MiB);
    allocate(20 * MiB);
    OK(cuMemFree(first));
    allocate(4 * MiB);
}

static void odd_sizes(void)
{
    use_device(0);
    allocate(1);
    allocate(1000003);
    OK(cuMemFree(allocate(4096 * MiB + 1)));
}

static void pitched(void)
{
    CUdeviceptr address;
    size_t pitch;

    use_device(0);
    OK(cuMemAllocPitch(&address, &pitch, 1000, 300, 4));
    printf("%zu\n", pitch);
    OK(cuMemFree(address));
}

static void managed(void)
{
    CUdeviceptr address;

    use_device(0);
    NEED_ROOM_FOR_MANAGED(cuMemGetInfo);
    OK(cuMemAllocManaged(&address, 6 * MiB, CU_MEM_ATTACH_GLOBAL));
    step("live");
    OK(cuMemFree(address));
}

static void arrays(void)
{
    CUDA_ARRAY_DESCRIPTOR line = {.Width = 16384, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 4};
    CUDA_ARRAY_DESCRIPTOR plane = {
        .Width = 1024, .Height = 512, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 2};
    CUDA_ARRAY3D_DESCRIPTOR volume = {
        .Width = 256, .Height = 128, .Depth = 32, .Format = CU_AD_FORMAT_HALF, .NumChannels = 1};
    CUarray made[3];

    use_device(0);
    OK(cuArrayCreate(&made[0], &line));
    OK(cuArrayCreate(&made[1], &plane));
    OK(cuArray3DCreate(&made[2], &volume));
    step("live");
    for (size_t i = 0; i < COUNT(made); i++)
        OK(cuArrayDestroy(made[i]));
}

static void mipmapped(void)
{
    CUDA_ARRAY3D_DESCRIPTOR top = {
        .Width = 1024, .Height = 1024, .Format = CU_AD_FORMAT_UNSIGNED_INT8, .NumChannels = 4};
    CUmipmappedArray array;

    use_device(0);
    OK(cuMipmappedArrayCreate(&array, &top, 3));
    step("live");
    OK(cuMipmappedArrayDestroy(array));
}

static void unbacked_array(void)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = 1024,
                                     .Height = 1024,
                                     .Format = CU_AD_FORMAT_FLOAT,
                                     .NumChannels = 1,
                                     .Flags = CUDA_ARRAY3D_DEFERRED_MAPPING};
    CUarray array;

    use_device(0);
    allocate(MiB);
    OK(cuArray3DCreate(&array, &shape));
}

static void pinned(void)
{
    void *first, *second, *own = aligned_alloc(65536, 4 * MiB);

    use_device(0);
    OK(cuMemAllocHost(&first, MiB));
    OK(cuMemHostAlloc(&second, 2 * MiB, CU_MEMHOSTALLOC_PORTABLE));
    OK(cuMemHostRegister(own, 4 * MiB, 0));
    REQUIRE(cuMemHostRegister(own, 4 * MiB, 0) != CUDA_SUCCESS);
    step("live");
    OK(cuMemHostUnregister(own));
    free(own);
    step("unregistered");
    OK(cuMemFreeHost(first));
    OK(cuMemFreeHost(second));
}

static void free_on_another_device(void)
{
    use_device(1);
    CUdeviceptr remote = allocate(8 * MiB);
    use_device(0);
    allocate(2 * MiB);
    OK(cuMemFree(remote));
}

static void out_of_memory(void)
{
    CUDA_ARRAY_DESCRIPTOR shapeless = {0};
    CUdeviceptr address;
    CUarray array;

    use_device(0);
    allocate(2 * MiB);
    EXPECT(cuMemAlloc(&address, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(cuMemAllocAsync(&address, MORE_THAN_ANY_DEVICE, NULL), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(cuMemAlloc(&address, 0), CUDA_ERROR_INVALID_VALUE);
    REQUIRE(cuArrayCreate(&array, &shapeless) != CUDA_SUCCESS);
}

static void odd_calls(void)
{
    use_device(0);
    CUdeviceptr kept = allocate(8 * MiB), freed = allocate(MiB);

    OK(cuMemFree(freed));
    printf("freed twice: %d\n", cuMemFree(freed));
    printf("never seen: %d\n", cuMemFree(0x1000));
    printf("inside a block: %d\n", cuMemFree(kept + 4096));
    printf("null: %d\n", cuMemFree(0));
    printf("no output: %d\n", cuMemAlloc(NULL, MiB));
    OK(cuMemFree(allocate_async(2 * MiB, NULL)));
    OK(cuCtxSynchronize());
    step("before_faults");

    CUdeviceptr untouched = 0x5555;
    SIM(sim_fail)("cuMemAlloc_v2", 1, CUDA_ERROR_ECC_UNCORRECTABLE);
    EXPECT(cuMemAlloc(&untouched, 64 * MiB), CUDA_ERROR_ECC_UNCORRECTABLE);
    EXPECT(untouched, 0x5555);
    SIM(sim_fail)("cuMemFree_v2", 1, CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemFree(kept), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(SIM(sim_call_count)("cuMemAlloc_v2"), 4);
    EXPECT(SIM(sim_call_count)("cuMemFree_v2"), 7);
}

#define PRINT_ERRNO_AFTER(call)                      \
    do {                                             \
        errno = EDOM;                                \
        CUresult result = (call);                    \
        printf("%s: %d %d\n", #call, result, errno); \
    } while (0)

static void keeps_errno(void)
{
    CUdeviceptr address;

    PRINT_ERRNO_AFTER(cuMemAlloc(&address, MiB));
    use_device(0);
    PRINT_ERRNO_AFTER(cuMemAlloc(&address, MiB));
    PRINT_ERRNO_AFTER(cuMemFree(address));
    PRINT_ERRNO_AFTER(cuMemFree(address));
    PRINT_ERRNO_AFTER(cuMemAllocAsync(&address, MiB, NULL));
    PRINT_ERRNO_AFTER(cuMemFreeAsync(address, NULL));
    PRINT_ERRNO_AFTER(cuCtxSynchronize());
}

static void keeps_dlerror(void)
{
    REQUIRE(!dlsym(RTLD_DEFAULT, "no_such_symbol"));
    use_device(0);
    OK(cuMemFree(allocate(MiB)));
    const char *pending = dlerror();
    printf("%s\n", pending ? pending : "no error");
}

/* The argument, if any, is a CUDA_VISIBLE_DEVICES that the program sets for itself. */
static void each_device(void)
{
    int count = 0;

    if (*case_argument)
        OK(setenv("CUDA_VISIBLE_DEVICES", case_argument, 1));
    if (cuInit(0) == CUDA_SUCCESS)
        OK(cuDeviceGetCount(&count));
    for (int ordinal = 0; ordinal < count; ordinal++) {
        char name[256];
        size_t capacity;
        CUuuid uuid;

        use_device(ordinal);
        allocate((ordinal + 1) * MiB);
        OK(cuDeviceGetUuid(&uuid, ordinal));
        OK(cuDeviceGetName(name, sizeof name, ordinal));
        OK(cuDeviceTotalMem(&capacity, ordinal));
        for (size_t i = 0; i < sizeof uuid.bytes; i++)
            printf("%02x", (unsigned char)uuid.bytes[i]);
        printf(" %zu %s\n", capacity, name);
    }
}

static void change_folder(void)
{
    OK(chdir(case_argument));
    plain();
}

static void set_rank_late(void)
{
    plain();
    OK(setenv("RANK", case_argument, 1));
}

static void resident_size(void)
{
    char pages[2][32];

    plain();
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file);
    EXPECT(fscanf(file, "%31s %31s", pages[0], pages[1]), 2);
    fclose(file);
    printf("%ld\n", strtol(pages[1], NULL, 10) * sysconf(_SC_PAGESIZE));
}

#define OLD(name, ...) OK(((int (*)(void *, ...))driver_symbol(name))(__VA_ARGS__))

static void old_forms(void)
{
    const unsigned flat[] = {1024, 1024, CU_AD_FORMAT_UNSIGNED_INT8, 1};
    const unsigned solid[] = {1024, 1024, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0};
    unsigned block, pitched, pitch;
    CUarray array;
    void *pinned;

    use_device(0);
    OLD("cuMemAlloc", &block, (unsigned)(5 * MiB));
    OLD("cuMemAllocPitch", &pitched, &pitch, 1000u, 3072u, 4u);
    OLD("cuMemAllocHost", &pinned, (unsigned)(4 * MiB));
    OLD("cuArrayCreate", &array, flat);
    OLD("cuArray3DCreate", &array, solid);
    OLD("cuMemFree", as_pointer(block));
}

MAIN(CASE(old_forms), CASE(plain), CASE(odd_sizes), CASE(pitched), CASE(managed), CASE(arrays),
     CASE(mipmapped), CASE(unbacked_array), CASE(pinned), CASE(free_on_another_device),
     CASE(out_of_memory), CASE(odd_calls), CASE(keeps_errno), CASE(keeps_dlerror),
     CASE(each_device), CASE(change_folder), CASE(set_rank_late), CASE(resident_size))
