#include "shim/frameworks/pytorch/workspaces.h"

#include <string.h>

#include "shim/core/session.h"
#include "shim/stacks/native/binaries.h"

/* In at::cuda, in the forms that releases have had. Frames have no names yet, so each function is
 * known by where it lies. */
static const char *const makers[] = {
    "_ZN2at4cuda24getCurrentCUDABlasHandleEv", "_ZN2at4cuda24getCurrentCUDABlasHandleEb",
    "_ZN2at4cuda22getCUDABlasLtWorkspaceEv", "_ZN2at4cuda22getCUDABlasLtWorkspaceEm",
    "_ZN2at4cuda25allocateCUDABlasWorkspaceEm"};
static _Atomic uint64_t starts[COUNT_OF(makers)], sizes[COUNT_OF(makers)];

static bool holds_makers(const char *path)
{
    return strstr(path, "libtorch_cuda.so") || strstr(path, "libtorch_hip.so");
}

void workspaces_find_makers(const struct module *module)
{
    ElfW(Sym) symbol;

    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        if (holds_makers(module->name) && module_symbol(module, makers[i], NULL, &symbol)) {
            starts[i] = symbol.st_value;
            sizes[i] = symbol.st_size;
        }
    }
}

bool workspaces_made_by(const struct stack *stack)
{
    for (uint32_t index = 0; index < stack->count; index++) {
        struct frame frame = catalog_frame(&session.catalog, stack->frames[index]);

        for (size_t i = 0; i < COUNT_OF(makers); i++) {
            if (frame.offset - starts[i] < sizes[i] && holds_makers(binaries_path(frame.binary)))
                return true;
        }
    }
    return false;
}
