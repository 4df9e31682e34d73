/* How much of a disk our files may take, so that the job's own writes find room. The rule goes by
 * what is free, so processes that share a disk share the allowance. */
#ifndef SHIM_OUTPUT_DISK_SPACE_H
#define SHIM_OUTPUT_DISK_SPACE_H

#include <stdbool.h>
#include <stdint.h>

/* The most bytes for a file that has `held` already, on the disk that `descriptor` is on. That is
 * what lies above the reserve, up to a share of the free space. Within the reserve it is a far
 * smaller share, so that a summary can still keep the totals. */
uint64_t disk_space_allowance(int descriptor, uint64_t held);
bool disk_space_allows_new_file(int descriptor);

#endif
