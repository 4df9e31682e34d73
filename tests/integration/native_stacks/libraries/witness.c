/* Allocates, and prints the stack as glibc's backtrace sees it: one binary's path to a line. */
#include <execinfo.h>

#include "tests/support/stacks.h"

FRAME void ask(size_t bytes)
{
    void *addresses[256];
    int count = backtrace(addresses, COUNT(addresses));
    CUdeviceptr address;

    use_device(0);
    OK(cuMemAlloc(&address, bytes));
    for (int i = 0; i < count; i++) {
        Dl_info place;

        REQUIRE(dladdr(addresses[i], &place));
        printf("%s\n", place.dli_fname);
    }
}
