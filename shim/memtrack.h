/* Talks to memtrack from C or C++. There is nothing to link: when libmemtrack.so is not preloaded,
 * every call does nothing. All calls are thread-safe, and none may be made in a signal handler.
 *
 * The library also exports each function under its own name, for other languages. */
#ifndef MEMTRACK_H
#define MEMTRACK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In bytes. The peaks are since the last memtrack_reset_peak. */
struct memtrack_stats {
    size_t size; /* of this struct; memtrack_stats below sets it */
    uint64_t reserved, reserved_peak;
    uint64_t allocated, allocated_peak;
    uint64_t capacity; /* 0 when unknown */
};

enum memtrack_role {
    MEMTRACK_INPUT = 1,
    MEMTRACK_WORKSPACE = 2,
    MEMTRACK_OUTPUT = 3
};

struct memtrack_buffer {
    size_t size; /* sizeof(struct memtrack_buffer), in every element */
    const void *address;
    size_t bytes;
    int role; /* enum memtrack_role */
};

/* The library's functions. It only ever grows at the end. */
struct memtrack_api {
    size_t size;
    void (*scope_push)(const char *name);
    void (*scope_pop)(void);
    void (*step)(void);
    void (*report)(void);
    int (*stats)(const char *backend, int device, struct memtrack_stats *stats);
    void (*reset_peak)(const char *backend, int device);
    void (*alloc_block)(const char *backend, int device, const void *address, size_t bytes);
    void (*free_block)(const char *backend, int device, const void *address);
    void (*op)(const char *name, const struct memtrack_buffer *buffers, size_t count);
};

#ifndef MEMTRACK_IMPLEMENTATION

#define MEMTRACK_INLINE static __inline__ __attribute__((always_inline, unused))

/* A weak reference, read through the GOT: in code that is not position-independent the linker
 * would otherwise settle it as absent. */
MEMTRACK_INLINE const struct memtrack_api *memtrack_library(void)
{
    const struct memtrack_api *api = NULL;

#if defined(__linux__) && defined(__x86_64__)
    __asm__(".weak memtrack_api_table\n\t"
            "{movq memtrack_api_table@GOTPCREL(%%rip), %0"
            "|mov %0, QWORD PTR [rip+memtrack_api_table@GOTPCREL]}"
            : "=r"(api));
#elif defined(__linux__) && defined(__aarch64__)
    __asm__(".weak memtrack_api_table\n\t"
            "adrp %0, :got:memtrack_api_table\n\t"
            "ldr %0, [%0, :got_lo12:memtrack_api_table]"
            : "=r"(api));
#endif
    return api;
}

#define MEMTRACK_HAS(function) \
    (memtrack_library() && memtrack_library()->size > offsetof(struct memtrack_api, function))

MEMTRACK_INLINE int memtrack_active(void)
{
    return memtrack_library() != NULL;
}

/* Memory that this thread allocates until the matching pop belongs to the scope. Scopes nest. A
 * thread with none of its own takes the main thread's. The name is copied. */
MEMTRACK_INLINE void memtrack_scope_push(const char *name)
{
    if (MEMTRACK_HAS(scope_push))
        memtrack_library()->scope_push(name);
}

MEMTRACK_INLINE void memtrack_scope_pop(void)
{
    if (MEMTRACK_HAS(scope_pop))
        memtrack_library()->scope_pop();
}

/* Marks the end of a step of training. */
MEMTRACK_INLINE void memtrack_step(void)
{
    if (MEMTRACK_HAS(step))
        memtrack_library()->step();
}

/* Reports now, to wherever the report at exit will go. */
MEMTRACK_INLINE void memtrack_report(void)
{
    if (MEMTRACK_HAS(report))
        memtrack_library()->report();
}

#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* the function has the struct's name, as stat has */
#endif
/* Exact as of the call. Returns 0, or -1 with no library or no such device. */
MEMTRACK_INLINE int memtrack_stats(const char *backend, int device, struct memtrack_stats *stats)
{
    if (!MEMTRACK_HAS(stats) || !stats)
        return -1;
    stats->size = sizeof *stats;
    return memtrack_library()->stats(backend, device, stats);
}
#ifdef __cplusplus
#pragma GCC diagnostic pop
#endif

/* Restarts the peaks that memtrack_stats gives. Reports keep the whole run's. */
MEMTRACK_INLINE void memtrack_reset_peak(const char *backend, int device)
{
    if (MEMTRACK_HAS(reset_peak))
        memtrack_library()->reset_peak(backend, device);
}

/* For any other allocator or device. A block inside one that memtrack tracks is a tensor of it;
 * any other is reserved on the device named here. Call it once the block is yours. */
MEMTRACK_INLINE void memtrack_alloc(const char *backend, int device, const void *address,
                                    size_t bytes)
{
    if (MEMTRACK_HAS(alloc_block))
        memtrack_library()->alloc_block(backend, device, address, bytes);
    __asm__ __volatile__(""); /* no tail call, so that the caller is in the stack */
}

/* Call it before the block can be handed out again. */
MEMTRACK_INLINE void memtrack_free(const char *backend, int device, const void *address)
{
    if (MEMTRACK_HAS(free_block))
        memtrack_library()->free_block(backend, device, address);
}

/* Adds an operator to the recorded launches, for a framework that knows each buffer's role. It does
 * nothing unless MEMTRACK_KERNELS is set. The name is copied. */
MEMTRACK_INLINE void memtrack_op(const char *name, const struct memtrack_buffer *buffers,
                                 size_t count)
{
    if (MEMTRACK_HAS(op))
        memtrack_library()->op(name, buffers, count);
    __asm__ __volatile__("");
}

#undef MEMTRACK_HAS
#undef MEMTRACK_INLINE
#endif

#ifdef __cplusplus
}
#endif

#endif
