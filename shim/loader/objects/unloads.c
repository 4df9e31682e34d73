#include "shim/loader/objects/unloads.h"

_Atomic uint32_t unload_count;
