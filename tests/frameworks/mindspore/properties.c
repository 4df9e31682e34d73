/* The simulated runtime 11 lacks this call, and MindSpore reads the answer whatever the result. */
#include <string.h>

/* Where CUDA 11 has the major version, in ints, and how many there are up to the minor one's end.
 */
enum {
    MAJOR = 90,
    FILLED = 92
};

int cudaGetDeviceProperties(int *properties, int device)
{
    (void)device;
    memset(properties, 0, FILLED * sizeof *properties);
    properties[MAJOR] = 8;
    return 0;
}
