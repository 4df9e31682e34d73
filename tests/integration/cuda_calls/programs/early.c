/* Allocates beside a linked library, whose constructor runs before that of any preload. */
#include "tests/support/case.h"

extern CUdeviceptr early_block;

int main(void)
{
    REQUIRE(early_block);
    OK(cuMemFree(allocate(2 * MiB)));
    return EXIT_SUCCESS;
}
