#ifndef SHIM_FRAMEWORKS_PYTORCH_DESCRIPTOR_H
#define SHIM_FRAMEWORKS_PYTORCH_DESCRIPTOR_H

#include "tracker/analysis/framework.h"

extern const struct framework pytorch;

#endif
