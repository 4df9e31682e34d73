#include "shim/loader/dl_calls/namespaces.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "shim/core/export.h"
#include "shim/core/notes.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/loader/objects/maps.h"
#include "shim/loader/objects/modules.h"
#include "shim/loader/vendor.h"

/* The process that called dlmopen, until a copy has been found. */
AT_LOAD static _Atomic pid_t opener;

void namespaces_expect(void)
{
    opener = getpid();
}

static bool is_foreign_vendor(const struct mapping *mapping, void *found)
{
    struct module module;

    if (!mapping->is_code || !vendor_owns_file(mapping->path) ||
        modules_describe((const void *)mapping->start, &module))
        return false;
    note_blind_spot("%s was loaded with dlmopen, where calls to it cannot be tracked",
                    basename(mapping->path));
    return *(bool *)found = true;
}

static void search(void *found)
{
    if (!maps_search(is_foreign_vendor, found))
        note_blind_spot("a library was loaded with dlmopen, where its calls cannot be tracked");
}

UNINSTRUMENTED void namespaces_check(void)
{
    bool found = false;
    int saved;

    /* A forked child that only inherited the copy has used no device. */
    if (!opener || (opener != getpid() && !session_is_running()))
        return;
    saved = errno;
    run_on_own_stack(search, &found);
    if (found) {
        opener = 0;
        session_start();
    }
    errno = saved;
}
