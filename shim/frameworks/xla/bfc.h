/* Arrays inside tsl::BFCAllocator, the pool that JAX and TensorFlow share. It is a private class,
 * so only what its methods' names promise is relied on. */
#ifndef SHIM_FRAMEWORKS_XLA_BFC_H
#define SHIM_FRAMEWORKS_XLA_BFC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BFC_ALLOCATE "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE"
#define BFC_ALLOCATE_PLAINLY "_ZN3tsl12BFCAllocator11AllocateRawEmm"
#define BFC_FREE "_ZN3tsl12BFCAllocator13DeallocateRawEPv"
#define BFC_SIZE_OF "_ZNK3tsl12BFCAllocator13AllocatedSizeEPKv"
#define BFC_MEMORY_TYPE "_ZNK3tsl12BFCAllocator13GetMemoryTypeEv"
#define BFC_STATISTICS "_ZN3tsl12BFCAllocator8GetStatsEv"
#define BFC_NAME_LIBSTDCXX "_ZN3tsl12BFCAllocator4NameB5cxx11Ev"
#define BFC_NAME_LIBCXX "_ZN3tsl12BFCAllocator4NameEv"

struct bfc_attributes {
    bool retry_on_failure; /* false if the caller can do without */
};

/* Room for a C++ object that is returned in memory. */
struct bfc_result {
    int64_t words[64];
};

struct bfc_methods {
    void *(*allocate)(void *pool, size_t alignment, size_t bytes, const struct bfc_attributes *);
    void *(*allocate_plainly)(void *pool, size_t alignment, size_t bytes);
    void (*free)(void *pool, void *address);
    size_t (*size_of)(const void *pool, const void *address);
    int (*memory_type)(const void *pool);
    /* These two may be NULL. */
    struct bfc_result (*statistics)(void *pool);
    struct bfc_result (*name)(void *pool);
};

/* Each forwards its call. With no attributes, that goes to allocate_plainly. */
void *bfc_allocate(const struct bfc_methods *methods, void *pool, size_t alignment, size_t bytes,
                   const struct bfc_attributes *attributes);
void bfc_free(const struct bfc_methods *methods, void *pool, void *address);

#endif
