/* Memory that one process exports and another imports. The exporter makes 8 MiB and starts this
 * program again as the importer, which has 2 MiB of its own. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/case.h"

#define SHARED (8 * MiB)
#define BY_DESCRIPTOR CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static struct {
    CUipcMemHandle block;
    CUmemPoolPtrExportData pool_block;
    int descriptor;
} message;

static void send_to(char *importer)
{
    char *command[] = {"imports", importer, NULL};
    FILE *file = fopen("message", "w");
    int status;
    pid_t pid;

    REQUIRE(file);
    EXPECT(fwrite(&message, sizeof message, 1, file), 1);
    OK(fclose(file));
    OK(fcntl(message.descriptor, F_SETFD, 0));
    OK(posix_spawn(&pid, "/proc/self/exe", NULL, NULL, command, environ));
    EXPECT(waitpid(pid, &status, 0), pid);
    OK(status);
}

/* Returns the descriptor as the driver takes it. */
static void *receive(void)
{
    FILE *file = fopen("message", "r");

    REQUIRE(file);
    EXPECT(fread(&message, sizeof message, 1, file), 1);
    OK(fclose(file));
    use_device(0);
    allocate(2 * MiB);
    return as_pointer(message.descriptor);
}

static void export_block(void)
{
    use_device(0);
    OK(cuIpcGetMemHandle(&message.block, allocate(SHARED)));
    send_to("import_block");
}

static void import_block(void)
{
    CUdeviceptr address;

    receive();
    OK(cuIpcOpenMemHandle(&address, message.block, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    OK(cuIpcCloseMemHandle(address));
}

static void export_handle(void)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes = BY_DESCRIPTOR,
                                      .location = on_device(0)};
    CUmemGenericAllocationHandle handle;

    use_device(0);
    OK(cuMemCreate(&handle, SHARED, &properties, 0));
    OK(cuMemExportToShareableHandle(&message.descriptor, handle, BY_DESCRIPTOR, 0));
    send_to("import_handle");
}

static void import_handle(void)
{
    CUmemGenericAllocationHandle handle;

    OK(cuMemImportFromShareableHandle(&handle, receive(), BY_DESCRIPTOR));
    CUdeviceptr base = reserve_addresses(SHARED);
    OK(cuMemMap(base, SHARED, 0, handle, 0));
    OK(cuMemRelease(handle));
    OK(cuMemUnmap(base, SHARED));
}

static void export_pool_block(void)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .handleTypes = BY_DESCRIPTOR,
                                 .location = on_device(0)};
    CUdeviceptr address;
    CUmemoryPool pool;

    use_device(0);
    OK(cuMemPoolCreate(&pool, &properties));
    OK(cuMemAllocFromPoolAsync(&address, SHARED, pool, NULL));
    OK(cuCtxSynchronize());
    OK(cuMemPoolExportToShareableHandle(&message.descriptor, pool, BY_DESCRIPTOR, 0));
    OK(cuMemPoolExportPointer(&message.pool_block, address));
    send_to("import_pool_block");
}

static void import_pool_block(void)
{
    CUdeviceptr address;
    CUmemoryPool pool;

    OK(cuMemPoolImportFromShareableHandle(&pool, receive(), BY_DESCRIPTOR, 0));
    OK(cuMemPoolImportPointer(&address, pool, &message.pool_block));
    OK(cuMemFree(address));
    OK(cuCtxSynchronize());
}

MAIN(CASE(export_block), CASE(import_block), CASE(export_handle), CASE(import_handle),
     CASE(export_pool_block), CASE(import_pool_block))
