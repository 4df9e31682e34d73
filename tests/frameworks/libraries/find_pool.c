/* Preloaded, it learns where MindSpore's pool is from a method that each request calls. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

#define IS_SPLIT "_ZNK9mindspore6device21DynamicMemPoolBestFit7IsSplitEmm"

void *latest_pool;

bool is_split(void *pool, size_t size, size_t piece) __asm__(IS_SPLIT);
bool is_split(void *pool, size_t size, size_t piece)
{
    void *library = dlopen("libmindspore_memory_pool.so", RTLD_LAZY | RTLD_NOLOAD);

    latest_pool = pool;
    return ((__typeof__(is_split) *)dlsym(library, IS_SPLIT))(pool, size, piece);
}
