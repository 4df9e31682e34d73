#ifndef SHIM_FRAMEWORKS_TENSORFLOW_DESCRIPTOR_H
#define SHIM_FRAMEWORKS_TENSORFLOW_DESCRIPTOR_H

#include "tracker/analysis/framework.h"

/* The bare name is taken by a version of symbols. */
extern const struct framework tensorflow_framework;

#endif
