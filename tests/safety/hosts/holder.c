/* Allocates as it is loaded, so that a program which knows nothing of devices is being tracked. */
#include "tests/support/case.h"

__attribute__((constructor)) static void hold(void)
{
    use_device(0);
    allocate(6 * MiB);
}
