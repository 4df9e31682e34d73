/* One fault for each sanitizer, to show that a report fails a test. PLANTED names it. */
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/*
 * Each has eight bytes to itself. ThreadSanitizer remembers accesses by the word, without a lock,
 * so polling `written` in the same word could overwrite its record of the write to `number`.
 */
static _Alignas(8) volatile int number = INT_MAX;
static _Alignas(8) atomic_bool written;

static void *write_number(void *unused)
{
    number = 1;
    atomic_store_explicit(&written, 1, memory_order_relaxed);
    return unused;
}

__attribute__((constructor)) static void plant(void)
{
    const char *fault = getenv("PLANTED");
    char bytes[4] = "", *volatile end = bytes + sizeof bytes;
    pthread_t thread;

    if (!fault)
        return;
    if (!strcmp(fault, "address")) {
        *end = 1;
    } else if (!strcmp(fault, "undefined")) {
        number = number + 1;
    } else if (pthread_create(&thread, NULL, write_number, NULL) == 0) {
        while (!atomic_load_explicit(&written, memory_order_relaxed))
            continue;
        number = 2;
        pthread_join(thread, NULL);
    }
}
