/* Built twice: the same code at the same offsets, but with other names and another frame size. */
#include "tests/support/stacks.h"

#ifdef SECOND
#define INNER inner_two
#define LOCALS 256
#else
#define INNER inner_one
#define LOCALS 64
#endif

static FRAME void INNER(size_t bytes)
{
    CUdeviceptr addresses[LOCALS];

    OK(cuMemAlloc(addresses, bytes));
}

FRAME void ask(size_t bytes)
{
    INNER(bytes);
}
