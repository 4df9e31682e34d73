#include "shim/loader/unloads.h"

_Atomic uint32_t unload_count;
