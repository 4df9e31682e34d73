/* Who asked for the memory: the first binary after the vendor's, or a library linked into it. */
#include "shim/stacks/native/origin.h"

#include <errno.h>
#include <string.h>

#include "shim/core/session.h"
#include "shim/stacks/native.h"
#include "shim/stacks/native/binaries.h"
#include "shim/stacks/native/cache.h"
#include "shim/stacks/native/libraries.h"
#include "shim/stacks/native/symbols.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

enum {
    LONGEST_RUN = 48
};

/* The innermost frames that lie in one binary, and whose function each is. */
struct run {
    size_t count;
    uint8_t libraries[LONGEST_RUN];
};

/* Each value is a library plus one. */
static struct address_cache libraries_by_address;

static void note_symbol(uint32_t index, const char *symbol, void *argument)
{
    struct run *run = argument;

    run->libraries[index] = library_of_symbol(symbol);
}

static void read_run(struct run *run, const struct native_frame *frames, size_t count,
                     uint32_t binary)
{
    struct symbol_query queries[LONGEST_RUN];
    uint32_t era = loader_era();
    size_t missing = 0;
    int saved = errno;

    for (; run->count < count && run->count < LONGEST_RUN; run->count++) {
        struct frame frame = binaries_locate(frames[run->count].address);
        uint32_t known = cache_get(&libraries_by_address, frames[run->count].address, era);

        if (frame.binary != binary)
            break;
        if (known)
            run->libraries[run->count] = known - 1;
        else
            queries[missing++] =
                (struct symbol_query){.offset = frame.offset, .binary = binary, .tag = run->count};
    }
    symbols_find(queries, missing, note_symbol, run);
    for (const struct symbol_query *query = queries; query < queries + missing; query++)
        cache_put(&libraries_by_address, frames[query->tag].address, era,
                  run->libraries[query->tag] + 1U);
    errno = saved;
}

/* A static runtime's frames end with the public function that was called, unless that one jumped to
 * an inner function and left no frame. */
static size_t count_runtime_frames(const struct run *run)
{
    size_t count = 0;

    for (size_t i = 0; i < run->count && !library_name(run->libraries[i]); i++) {
        if (run->libraries[i] == LIBRARY_VENDOR_ENTRY)
            return i + 1;
        if (run->libraries[i] == LIBRARY_VENDOR)
            count = i + 1;
        else if (count)
            break;
    }
    return count;
}

static size_t count_vendor_frames(const struct run *run)
{
    size_t count = count_runtime_frames(run);

    while (count < run->count && run->libraries[count] == LIBRARY_VENDOR_TEMPLATE)
        count++;
    return count;
}

static enum library innermost_owner(const struct run *run, enum library otherwise)
{
    for (size_t i = 0; i < run->count; i++) {
        if (library_name(run->libraries[i]))
            return run->libraries[i];
    }
    return otherwise;
}

static _Thread_local const void *plugin_caller;

const void *origin_enter_plugin(const void *caller)
{
    const void *outer = plugin_caller;

    plugin_caller = caller;
    return outer;
}

void origin_leave_plugin(const void *outer)
{
    plugin_caller = outer;
}

static size_t count_plugin_frames(const struct native_frame *frames, size_t count)
{
    /* A frame's address may have been moved back into its call instruction. */
    for (size_t i = 0; plugin_caller && i < count; i++) {
        if ((uintptr_t)plugin_caller - (uintptr_t)frames[i].address <= 1)
            return i;
    }
    return 0;
}

static bool only_passes_calls_on(const char *path)
{
    return contains_any(path, LIST_OF("/libffi.", "/libffi-", "/_ctypes.", "/_cffi_backend."));
}

struct native_origin native_find_origin(const struct native_frame *frames, size_t count)
{
    bool is_foreign_call = false;

    for (size_t first = count_plugin_frames(frames, count); first < count; first++) {
        uint32_t binary = binaries_locate(frames[first].address).binary;
        const char *path = binaries_path(binary), *owner;
        struct run run = {0};
        bool alone;
        enum library library = library_of_path(path, &alone);

        if (library == LIBRARY_VENDOR)
            continue;
        if (!binary)
            break;
        if (only_passes_calls_on(path)) {
            is_foreign_call = true;
            continue;
        }
        if (!alone)
            read_run(&run, frames + first, count - first, binary);
        owner = library_name(innermost_owner(&run, library));
        return (struct native_origin){
            .owner = catalog_add_name(&session.catalog, owner ? owner : basename(path)),
            .caller = binary,
            .vendor_frames = first + count_vendor_frames(&run),
            .is_foreign_call = is_foreign_call,
        };
    }
    return (struct native_origin){0};
}
