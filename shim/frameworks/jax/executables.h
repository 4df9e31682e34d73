/* Runs of jitted functions: their names, and the sizes of their temporary blocks. */
#ifndef SHIM_FRAMEWORKS_JAX_EXECUTABLES_H
#define SHIM_FRAMEWORKS_JAX_EXECUTABLES_H

#include "shim/frameworks/jax/pjrt.h"

/* Each forwards its call to the plug-in's own table. */
void *executables_run(const struct pjrt_table *table, struct pjrt_arguments *arguments);
void *executables_destroy(const struct pjrt_table *table, struct pjrt_arguments *arguments);

#endif
