/* A thread of ours with a table of descriptors to itself cannot have one closed and reused under
 * it. Where the kernel refuses that, no descriptor is kept open for long. */
#ifndef SHIM_OUTPUT_OWN_DESCRIPTORS_H
#define SHIM_OUTPUT_OWN_DESCRIPTORS_H

#include <stdbool.h>

extern _Thread_local bool has_own_descriptors;

void own_descriptors_start(bool writes_files);

#endif
