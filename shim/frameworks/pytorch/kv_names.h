/* The names of functions that make a KV cache. One that only mentions a cache, such as
 * generate_with_kv_cache, makes other things too, and is not among them. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_KV_NAMES_H
#define SHIM_FRAMEWORKS_PYTORCH_KV_NAMES_H

#include <stdbool.h>

/* `function` may have its class in front. */
bool kv_is_made_in(const char *file, const char *function);
/* It does nothing else, so what a helper makes for it is the cache too. */
bool kv_is_allocated_by(const char *function);

#endif
