/* `stream training|tensors|plain EVENTS FOLDER RANKS SITES` writes a trace of a made-up job for
 * each rank, and prints for each its number of events and its peak of allocated bytes, as counted
 * here. The peak lasts for one event, halfway through. Only in `training` do tensors have roles. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/writer.h"
#include "tests/unit/events.h"
#include "tracker/events/marks.h"

enum {
    MOST_SITES = 100000,
    FRAMES = 24,
    WEIGHTS = 600,
    ACTIVATIONS = 800,
    TEMPORARIES = 50,
    SPIKE = WEIGHTS + ACTIVATIONS + TEMPORARIES,
    CHUNK_EVENTS = 8192
};
#define BASE UINT64_C(0x7f0000000000)
#define PLACE (UINT64_C(8) << 20)
#define SEGMENT (32 * PLACE)

static struct job {
    struct writer writer;
    bool has_tensors, has_marks, has_spiked;
    uint8_t marks;
    uint64_t events, time, allocated, peak, chance, segments, steps;
    uint32_t sites, stacks[MOST_SITES];
} job;

static void add(struct event event)
{
    job.chance = job.chance * UINT64_C(6364136223846793005) + 1;
    event.time = job.time += 1000 * (job.chance >> 59);
    writer_add(&job.writer, &event);
    if (++job.events % CHUNK_EVENTS == 0)
        writer_flush(&job.writer);
}

static uint32_t make_stack(uint32_t site)
{
    struct catalog *catalog = &job.writer.catalog;
    union {
        struct stack stack;
        uint32_t room[4 + FRAMES];
    } both = {.stack = {.owner = catalog_add_name(catalog, "pytorch"), .count = FRAMES}};
    uint32_t *frames = both.stack.frames;

    for (uint32_t depth = 0; depth < FRAMES; depth++) {
        struct frame frame = {.line = 1 + (depth < 3 ? site : 0)};
        char name[32];

        snprintf(name, sizeof name, "layer%u.forward", depth);
        frame.function = catalog_add_name(catalog, name);
        frame.file = catalog_add_name(catalog, "/app/model.py");
        frames[depth] = catalog_add_frame(catalog, frame);
    }
    return catalog_add_stack(catalog, &both.stack);
}

/* Later ranks are heavier. */
static uint64_t size_of(uint32_t place)
{
    if (place == SPIKE)
        return PLACE;
    return (place * 37 % 4096 + 1 + (uint64_t)job.writer.process.rank) * 512;
}

static struct event block_event(uint32_t place, enum event_type tensor, enum event_type plain)
{
    return (struct event){.type = job.has_tensors ? tensor : plain,
                          .flags = job.has_tensors ? FLAG_FRAMEWORK : 0,
                          .marks = job.has_marks ? MARK_PRESENT | job.marks : 0,
                          .device = 1,
                          .address = BASE + place * PLACE};
}

static void take(uint32_t place)
{
    struct event event = block_event(place, EVENT_TENSOR, EVENT_ALLOC);

    event.size = size_of(place);
    event.stack = job.stacks[(place + job.steps * ACTIVATIONS) % job.sites];
    while (job.has_tensors && BASE + job.segments * SEGMENT <= event.address)
        add(ALLOC(1, BASE + job.segments++ * SEGMENT, SEGMENT, .flags = FLAG_FRAMEWORK,
                  .stack = event.stack));
    add(event);
    job.allocated += event.size;
    job.peak = job.allocated > job.peak ? job.allocated : job.peak;
}

static void give_back(uint32_t place)
{
    add(block_event(place, EVENT_TENSOR_FREE, EVENT_FREE));
    job.allocated -= size_of(place);
}

/* Forward keeps an activation for each temporary that it drops; backward frees them in reverse. */
static void step(bool is_late)
{
    job.marks = MARK_DRIVER | MARK_RECORDING | MARK_IN_GRAPH | HINT_FORWARD;
    for (uint32_t i = 0; i < ACTIVATIONS; i++) {
        uint32_t temporary = WEIGHTS + ACTIVATIONS + i % TEMPORARIES;

        take(temporary);
        take(WEIGHTS + i);
        give_back(temporary);
    }
    if (is_late && !job.has_spiked) {
        take(SPIKE);
        give_back(SPIKE);
        job.has_spiked = true;
    }
    job.marks = MARK_BACKWARD;
    for (uint32_t i = ACTIVATIONS; i-- > 0;)
        give_back(WEIGHTS + i);
    add(EVENT(STEP, .steps = 1));
    job.steps++;
}

static void write_rank(const char *kind, uint64_t events, const char *folder, int32_t rank,
                       uint32_t sites)
{
    char path[4096];

    memset(&job, 0, sizeof job);
    job.has_marks = !strcmp(kind, "training");
    job.has_tensors = job.has_marks || !strcmp(kind, "tensors");
    job.marks = MARK_DRIVER | HINT_MODEL_SETUP;
    job.sites = sites;
    snprintf(path, sizeof path, "%s/%05d.mtrace", folder, rank);
    writer_open(&job.writer, path, rank);
    for (uint32_t site = 0; site < sites; site++)
        job.stacks[site] = make_stack(site);
    add(writer_device(&job.writer, UINT64_C(80) << 30));
    for (uint32_t place = 0; place < WEIGHTS; place++)
        take(place);
    while (job.events < events)
        step(job.events >= events / 2);
    writer_close(&job.writer);
    catalog_free(&job.writer.catalog);
    printf("%" PRIu64 " %" PRIu64 "\n", job.events, job.peak);
}

int main(int argc, char **argv)
{
    unsigned long sites = argc == 6 ? strtoul(argv[5], NULL, 10) : 0;

    if (!sites || sites > MOST_SITES)
        errx(2, "usage: stream training|tensors|plain EVENTS FOLDER RANKS SITES");
    for (int32_t rank = 0; rank < strtol(argv[4], NULL, 10); rank++)
        write_rank(argv[1], strtoull(argv[2], NULL, 10), argv[3], rank, (uint32_t)sites);
    return 0;
}
