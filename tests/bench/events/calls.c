/* `calls driver|floor THREADS BURSTS` prints the nanoseconds that one event takes each thread.
 * `driver` allocates and frees. `floor` reads CLOCK_MONOTONIC and pushes 64 bytes on a ring that
 * nobody reads. Events come in bursts that fit the ring, with a pause in which it is drained:
 * two cores cannot run two producers and a consumer at once. */
#include <stdalign.h>
#include <unistd.h>

#include "tests/support/case.h"
#include "tracker/base/os.h"

enum {
    SLOTS = 1 << 14,
    BURST = 8000,
    MOST_THREADS = 2,
    MOST_BURSTS = 1000,
    PAUSE_MICROSECONDS = 1500
};

static struct slot {
    alignas(64) _Atomic uint64_t tag;
    uint64_t words[7];
} slots[SLOTS];
static alignas(64) _Atomic uint64_t head;
static alignas(64) _Atomic int arrivals;

static int threads, bursts;
static void (*produce)(int events);
static double costs[MOST_THREADS][MOST_BURSTS];

static void push(int events)
{
    for (int i = 0; i < events; i++) {
        uint64_t time = clock_now(), position = head++;
        struct slot *slot = &slots[position % SLOTS];

        for (size_t word = 0; word < COUNT(slot->words); word++)
            slot->words[word] = time;
        atomic_store_explicit(&slot->tag, position + 1, memory_order_release);
    }
}

static void call_driver(int events)
{
    for (int i = 0; i < events; i += 2)
        OK(cuMemFree(allocate(512)));
}

static void *work(void *costs_of_thread)
{
    int number = costs_of_thread != costs[0], events = BURST / threads;
    cpu_set_t allowed, one;

    OK(sched_getaffinity(0, sizeof allowed, &allowed));
    CPU_ZERO(&one);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && seen++ == number)
            CPU_SET(cpu, &one);
    }
    OK(sched_setaffinity(0, sizeof one, &one));
    for (int burst = 0; burst < bursts; burst++) {
        uint64_t start;

        usleep(PAUSE_MICROSECONDS);
        for (arrivals++; arrivals < (burst + 1) * threads;)
            continue;
        start = clock_now();
        produce(events);
        costs[number][burst] = (double)(clock_now() - start) / events;
    }
    return NULL;
}

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;

    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    pthread_t workers[MOST_THREADS];
    double sum = 0;

    REQUIRE(argc == 4);
    produce = strcmp(argv[1], "floor") ? call_driver : push;
    threads = (int)strtol(argv[2], NULL, 10);
    bursts = (int)strtol(argv[3], NULL, 10);
    REQUIRE(threads > 0 && threads <= MOST_THREADS && bursts > 0 && bursts <= MOST_BURSTS);
    produce(SLOTS);
    for (int i = 0; i < threads; i++)
        OK(pthread_create(&workers[i], NULL, work, costs[i]));
    for (int i = 0; i < threads; i++) {
        OK(pthread_join(workers[i], NULL));
        qsort(costs[i], (size_t)bursts, sizeof costs[i][0], by_value);
        sum += costs[i][bursts / 2];
    }
    printf("%f %d\n", sum / threads, (SLOTS + bursts * BURST) / 2);
    return 0;
}
