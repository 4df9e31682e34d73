/* To sum a gradient over many rows, as for a bias, PyTorch takes a buffer of 8 bytes an element. It
 * takes none for few rows, and little more once every multiprocessor has work. The buffer can be a
 * tenth of a peak. */
#ifndef TOOLS_WHATIF_PARTIAL_SUMS_H
#define TOOLS_WHATIF_PARTIAL_SUMS_H

#include "tools/whatif/script.h"

/* Sets `sums` in the families of such buffers. */
void partial_sums_measure(struct script *script);
uint64_t partial_sums_scaled(const struct family *family, double factor);

#endif
