#ifndef SHIM_FRAMEWORKS_LLAMA_CPP_DESCRIPTOR_H
#define SHIM_FRAMEWORKS_LLAMA_CPP_DESCRIPTOR_H

#include "tracker/analysis/framework.h"

extern const struct framework ggml;

#endif
