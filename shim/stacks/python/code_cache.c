/* A freed code object's address is reused at once, so the code type's deallocator is wrapped. That
 * one pointer is all that taking stacks writes in the interpreter. It is safe without the GIL:
 * - the type is writable, has no subclasses, and lasts as long as the interpreter's binary;
 * - a thread that reads the pointer meanwhile gets the old function or the new, and both free;
 * - the wrapper calls nothing else, and this library is never unloaded;
 * - an entry is written only by a thread that is running the code, and so before it is freed. */
#include "shim/stacks/python/code_cache.h"

#include "shim/stacks/python/code.h"

typedef void deallocator(void *object);

enum watch {
    WATCH_UNTRIED,
    WATCH_ON,
    WATCH_OFF /* for good, or while it is being set up */
};

struct cached_code code_cache[CACHED_CODES];

static struct {
    _Atomic enum watch state;
    deallocator *_Atomic *slot;
    deallocator *original;
    const char *(*own_thread_state)(void); /* tells the interpreter from one loaded later */
} watch;

static void set_entry(const void *code, uint64_t fingerprint, uint64_t seal)
{
    struct cached_code *entry = code_cache_entry(code);

    atomic_store_explicit(&entry->fingerprint, fingerprint, memory_order_relaxed);
    atomic_store_explicit(&entry->seal, seal, memory_order_relaxed);
}

static void forget_and_free(void *code)
{
    atomic_thread_fence(memory_order_acquire); /* pairs with the exchange that installed us */
    set_entry(code, 0, 0);
    watch.original(code);
}

/* The type is taken from an object, since a program that embeds Python may have its own copy. */
static void start_watching(const struct interpreter *python, const char *code)
{
    const struct python_layout *layout = python->layout;
    const char *type = POINTER(code, layout->header - OBJECT_TYPE_BEFORE_END);
    enum watch untried = WATCH_UNTRIED;
    deallocator *original;

    if (!interpreter_is_intact(python) ||
        !atomic_compare_exchange_strong(&watch.state, &untried, WATCH_OFF))
        return;
    watch.slot = (deallocator * _Atomic *)(type + layout->header + TYPE_DEALLOCATOR);
    watch.own_thread_state = python->own_thread_state;
    watch.original = original = *watch.slot;
    if (atomic_compare_exchange_strong(watch.slot, &original, forget_and_free))
        watch.state = WATCH_ON;
}

bool code_cache_is_current(const struct interpreter *python)
{
    enum watch state = watch.state;

    if (state != WATCH_ON)
        return state == WATCH_UNTRIED; /* when there are no entries */
    if (watch.own_thread_state == python->own_thread_state && *watch.slot == forget_and_free)
        return true;
    /* Another tool has taken the slot, or Python was loaded afresh. */
    watch.state = WATCH_OFF;
    return false;
}

uint64_t code_cache_learn(const struct interpreter *python, const char *code, uint64_t key)
{
    uint64_t fingerprint = python_fingerprint(python, code);

    if (watch.state == WATCH_UNTRIED)
        start_watching(python, code);
    if (watch.state == WATCH_ON && interpreter_is_intact(python))
        set_entry(code, fingerprint, fingerprint ^ key);
    return fingerprint;
}
