#include "shim/frameworks/llama_cpp/tensor_names.h"

#include <errno.h>
#include <string.h>

#include "shim/core/export.h"
#include "shim/core/setup.h"
#include "shim/loader/hooks.h"

#define ALLOCATE_TENSORS "ggml_backend_alloc_ctx_tensors_from_buft"

static _Thread_local uint8_t current_hint;

enum hint tensor_names_hint(void)
{
    return current_hint;
}

/* As in "cache_k_l0" and "blk.0.attn_q.weight". What ggml derives from a weight has a space, as in
 * "AdamW m for output.weight". */
static enum hint hint_of_name(const char *name)
{
    if (!strncmp(name, "cache_k", strlen("cache_k")) ||
        !strncmp(name, "cache_v", strlen("cache_v")))
        return HINT_KV_CACHE;
    return (strstr(name, ".weight") || strstr(name, ".bias")) && !strchr(name, ' ') ? HINT_WEIGHTS
                                                                                    : HINT_NONE;
}

/* Only through ggml's public functions, since its structures change. */
static enum hint hint_of_tensors(void *context, const void *library)
{
    void *(*first)(void *) = HOOK_BIND("ggml_get_first_tensor", NULL, library);
    void *(*next)(void *, void *) = HOOK_BIND("ggml_get_next_tensor", NULL, library);
    const char *(*name_of)(void *) = HOOK_BIND("ggml_get_name", NULL, library);
    size_t counts[MARK_HINT + 1] = {0}, all = 0;

    if (!first || !next || !name_of)
        return HINT_NONE;
    for (void *tensor = first(context); tensor; tensor = next(context, tensor), all++)
        counts[hint_of_name(name_of(tensor))]++;
    return 2 * counts[HINT_KV_CACHE] > all  ? HINT_KV_CACHE
           : 2 * counts[HINT_WEIGHTS] > all ? HINT_WEIGHTS
                                            : HINT_NONE;
}

/* A process may have several copies of ggml, and a tail call hides whose this is. But a type of
 * buffer starts with a function of its own library. */
EXPORT void *export_allocate_tensors(void *context, void *const *buffer_type)
{
    __typeof__(export_allocate_tensors) *next = HOOK_BIND(ALLOCATE_TENSORS, NULL, *buffer_type);
    uint8_t outer = current_hint;
    int saved = errno;
    void *buffer;

    if (process_setup.settings.tensors)
        current_hint = hint_of_tensors(context, *buffer_type);
    errno = saved;
    buffer = next ? next(context, buffer_type) : NULL;
    current_hint = outer;
    return buffer;
}
__asm__(".symver export_allocate_tensors," ALLOCATE_TENSORS "@MEMTRACK_UNVERSIONED");
