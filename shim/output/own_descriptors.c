#include "shim/output/own_descriptors.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "tracker/base/filenames.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif
enum {
    CLOSE_AND_UNSHARE = 2
};

_Thread_local bool has_own_descriptors;

void own_descriptors_start(bool writes_files)
{
    has_own_descriptors = !syscall(SYS_close_range, 0, ~0U, CLOSE_AND_UNSHARE);
    if (has_own_descriptors && writes_files)
        keep_root();
}
