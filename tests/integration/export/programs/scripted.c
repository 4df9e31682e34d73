/* `scripted TRACE RANK` writes a trace of the events on standard input, one to a line:
 * WHAT MICROSECONDS DEVICE ADDRESS SIZE FUNCTION OWNER SCOPE. A scope of "-" is none. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/writer.h"
#include "tests/unit/events.h"

static struct writer writer;

static const char *next_word(char **line)
{
    const char *word = strsep(line, " \n");

    if (!word)
        errx(2, "a line is too short");
    return word;
}

static uint64_t next_number(char **line)
{
    return strtoull(next_word(line), NULL, 10);
}

static struct event event_called(const char *word)
{
    static const struct {
        const char *word;
        uint8_t type;
        uint16_t flags;
    } known[] = {{"device", EVENT_DEVICE, 0},
                 {"alloc", EVENT_ALLOC, 0},
                 {"pin", EVENT_ALLOC, 0},
                 {"segment", EVENT_ALLOC, FLAG_FRAMEWORK},
                 {"free", EVENT_FREE, 0},
                 {"tensor", EVENT_TENSOR, FLAG_FRAMEWORK},
                 {"drop", EVENT_TENSOR_FREE, FLAG_FRAMEWORK},
                 {"refuse", EVENT_FAILED, FLAG_OUT_OF_MEMORY},
                 {"step", EVENT_STEP, 0}};

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!strcmp(known[i].word, word))
            return (struct event){.type = known[i].type, .flags = known[i].flags};
    }
    errx(2, "unknown event '%s'", word);
}

static uint32_t next_stack(char **line)
{
    struct catalog *catalog = &writer.catalog;
    struct frame frame = {.function = catalog_add_name(catalog, next_word(line)),
                          .file = catalog_add_name(catalog, "/app/train.py"),
                          .line = 1};
    union {
        struct stack stack;
        uint32_t room[sizeof(struct stack) / sizeof(uint32_t) + 1];
    } made = {.stack = {.owner = catalog_add_name(catalog, next_word(line)), .count = 1}};
    uint32_t *frames = made.stack.frames;

    *frames = catalog_add_frame(catalog, frame);
    return catalog_add_stack(catalog, &made.stack);
}

static struct event parse(char *line)
{
    const char *what = next_word(&line);
    struct event event = event_called(what);
    uint64_t time = next_number(&line) * 1000, index = next_number(&line);
    const char *scope;

    event.address = next_number(&line);
    event.size = next_number(&line);
    event.stack = next_stack(&line);
    if (strcmp(scope = next_word(&line), "-") != 0)
        event.scope = catalog_add_scope(
            &writer.catalog, (struct scope){.name = catalog_add_name(&writer.catalog, scope)});
    if (event.type == EVENT_DEVICE) {
        event = writer_device(&writer, event.size);
        event.index = (int64_t)index;
    }
    event.time = time;
    event.device = (uint8_t)(index + 1);
    if (!strcmp(what, "pin")) {
        event.pinned_for = event.device;
        event.device = DEVICE_PINNED;
    }
    return event;
}

int main(int argc, char **argv)
{
    char line[16384];

    if (argc != 3)
        errx(2, "usage: scripted TRACE RANK");
    writer_open(&writer, argv[1], (int32_t)strtol(argv[2], NULL, 10));
    for (size_t count = 1; fgets(line, sizeof line, stdin); count++) {
        struct event event = parse(line);

        writer_add(&writer, &event);
        if (count % 1024 == 0)
            writer_flush(&writer);
    }
    writer_close(&writer);
    return 0;
}
