#ifndef SHIM_FRAMEWORKS_JAX_DESCRIPTOR_H
#define SHIM_FRAMEWORKS_JAX_DESCRIPTOR_H

#include "tracker/analysis/framework.h"

extern const struct framework jax;

#endif
