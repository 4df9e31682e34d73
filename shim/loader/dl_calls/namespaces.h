/* dlmopen can give a library its own copy of libc and of the vendor's libraries, where no preload
 * reaches. We cannot count what it allocates, so the report must say that it is not exact. */
#ifndef SHIM_LOADER_DL_CALLS_NAMESPACES_H
#define SHIM_LOADER_DL_CALLS_NAMESPACES_H

/* Before a dlmopen outside the first namespace. */
void namespaces_expect(void);
/* Makes the report inexact if such a copy is loaded now, and sees to it that there is a report. */
void namespaces_check(void);

#endif
