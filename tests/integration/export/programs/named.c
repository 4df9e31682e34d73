/* `named TRACE NAME...` writes a trace in which the Nth name holds N MiB, and is the owner, the
 * scope, and the function and file of both frames. */
#include <err.h>

#include "tests/support/writer.h"
#include "tests/unit/events.h"

static struct writer writer;

static void allocate_as(const char *text, uint64_t number)
{
    struct catalog *catalog = &writer.catalog;
    uint32_t name = catalog_add_name(catalog, text);
    union {
        struct stack stack;
        uint32_t room[sizeof(struct stack) / sizeof(uint32_t) + 2];
    } made = {.stack = {.owner = name, .count = 2}};

    for (uint32_t i = 0; i < made.stack.count; i++)
        made.stack.frames[i] = catalog_add_frame(
            catalog, (struct frame){.function = name, .file = name, .line = i + 1});
    writer_add(&writer, &ALLOC(1, number << 36, number << 20, .time = number * 1000,
                               .stack = catalog_add_stack(catalog, &made.stack),
                               .scope = catalog_add_scope(catalog, (struct scope){.name = name})));
    writer_flush(&writer);
}

int main(int argc, char **argv)
{
    struct event device;

    if (argc < 2)
        errx(2, "usage: named TRACE NAME...");
    writer_open(&writer, argv[1], 0);
    device = writer_device(&writer, UINT64_C(1) << 50);
    writer_add(&writer, &device);
    for (int i = 2; i < argc; i++)
        allocate_as(argv[i], (uint64_t)i - 1);
    writer_close(&writer);
    return 0;
}
