#include "tools/snapshot/replay/output.h"

#include "tracker/trace/format.h"
#include "tracker/trace/process_fields.h"

static void keep_chunks(struct output *output)
{
    struct buffer *chunks = &output->chunks;

    if (chunks->failed)
        refuse_for_memory(output->allowance);
    array_reserve(output->allowance, &output->bytes, output->bytes.count + chunks->length);
    memcpy(output->bytes.items + output->bytes.count, chunks->data, chunks->length);
    output->bytes.count += chunks->length;
    buffer_truncate(chunks, 0);
}

static void flush_events(struct output *output)
{
    size_t start;

    if (!output->packed_length)
        return;
    catalog_chunks_write(&output->chunks, &output->catalog, &output->written, NULL);
    start = chunk_begin(&output->chunks);
    buffer_add(&output->chunks, output->packed, output->packed_length);
    chunk_end(&output->chunks, start, CHUNK_EVENTS);
    output->packed_length = 0;
    keep_chunks(output);
}

void output_process(struct output *output, const struct process *process)
{
    if (!output->bytes.count)
        trace_add_header(&output->chunks);
    flush_events(output);
    trace_add_process(&output->chunks, *process, false);
    keep_chunks(output);
}

void output_event(struct output *output, struct event event)
{
    uint8_t *packed = output->packed;

    if (output->packed_length > sizeof output->packed - LONGEST_PACKED_EVENT)
        flush_events(output);
    event.time = output->time;
    output->packed_length =
        (size_t)(codec_pack(&output->codec, &event, packed + output->packed_length) - packed);
}

void output_note(struct output *output, const char *text)
{
    output_event(output, (struct event){.type = EVENT_NOTE,
                                        .name = catalog_add_name(&output->catalog, text)});
}

void output_free(struct output *output)
{
    catalog_free(&output->catalog);
    buffer_free(&output->chunks);
}
