/* Passes for a CPython whose structures are unknown: a later version, or with MINOR a known one
 * that was built differently. Reading its thread state would crash. */
#include "tests/support/case.h"

#ifndef MINOR
#define MINOR 99
#endif

const unsigned long Py_Version = 0x030000f0 | MINOR << 16;
const long PyCode_Type[64] = {[6] = 208}; /* where Py_TRACE_REFS puts the size, and what it is */

void *PyGILState_GetThisThreadState(void)
{
    return (void *)1;
}

int Py_IsFinalizing(void)
{
    return 0;
}

int main(void)
{
    use_device(0);
    allocate(MiB);
    allocate(2 * MiB);
    return 0;
}
