/* Kernels are loaded into a context at their first use, which a full device refuses. */
#ifndef SIM_LAZY_H
#define SIM_LAZY_H

#include "driver.h"

/* Does nothing for a handle that is no library's kernel. */
CUresult library_load_kernel(const void *kernel);
/* Any other kernel needs room the first time, though its module's cost stands for it in the books.
 */
CUresult overhead_first_use(const struct context *context, const void *kernel);

#endif
