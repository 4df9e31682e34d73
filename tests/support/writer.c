#include "tests/support/writer.h"

#include <err.h>
#include <stdlib.h>

#include "tracker/base/os.h"
#include "tracker/trace/format.h"
#include "tracker/trace/process_fields.h"

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "wb");

    if (!file)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

static void put(FILE *file, const struct buffer *out)
{
    if (out->failed || fwrite(out->data, 1, out->length, file) != out->length || fflush(file))
        err(EXIT_FAILURE, "cannot write");
}

void save(const char *path, const struct buffer *contents)
{
    FILE *file = create(path);

    put(file, contents);
    fclose(file);
}

void writer_open(struct writer *writer, const char *path, int32_t rank)
{
    struct buffer out = {0};

    writer->file = create(path);
    writer->process = (struct process){.pid = 4000 + rank,
                                       .rank = rank,
                                       .host = "node.example",
                                       .command = {"python", "train.py"},
                                       .started = 1700000000 * SECOND};
    trace_add_header(&out);
    trace_add_process(&out, writer->process, false);
    put(writer->file, &out);
    buffer_free(&out);
}

void writer_add(struct writer *writer, const struct event *event)
{
    uint8_t bytes[LONGEST_PACKED_EVENT];

    buffer_add(&writer->packed, bytes, (size_t)(codec_pack(&writer->codec, event, bytes) - bytes));
    writer->process.duration = event->time;
}

void writer_flush(struct writer *writer)
{
    struct buffer out = {0};
    size_t start;

    catalog_chunks_write(&out, &writer->catalog, &writer->cursor, NULL);
    start = chunk_begin(&out);
    buffer_add(&out, buffer_text(&writer->packed), writer->packed.length);
    chunk_end(&out, start, CHUNK_EVENTS);
    trace_add_process(&out, writer->process, writer->process.end == END_RUNNING);
    put(writer->file, &out);
    buffer_truncate(&writer->packed, 0);
    buffer_free(&out);
}

void writer_close(struct writer *writer)
{
    if (writer->process.end == END_RUNNING)
        writer->process.end = END_EXIT;
    writer_flush(writer);
    fclose(writer->file);
    buffer_free(&writer->packed);
}

struct event writer_device(struct writer *writer, uint64_t capacity)
{
    struct event event = {.type = EVENT_DEVICE, .device = 1, .capacity = capacity};
    char uuid[32];

    snprintf(uuid, sizeof uuid, "GPU-%08d", writer->process.rank);
    event.backend = catalog_add_name(&writer->catalog, "cuda");
    event.name = catalog_add_name(&writer->catalog, "Example GPU");
    event.uuid = catalog_add_name(&writer->catalog, uuid);
    return event;
}
