/* A libFuzzer target: any bytes, through the reader and every renderer. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tracker/base/os.h"
#include "tracker/render/json.h"
#include "tracker/render/metrics.h"
#include "tracker/render/text.h"
#include "tracker/trace/format.h"
#include "tracker/trace/reader/reader.h"

/* tracker/base/memory.c is built to call these, since AddressSanitizer guards only the heap. */
void *heap_map(void *where, size_t bytes, int access, int flags, int descriptor, off_t offset)
{
    (void)where, (void)access, (void)flags, (void)descriptor, (void)offset;
    return bytes ? calloc(1, bytes) : MAP_FAILED;
}

int heap_unmap(void *memory, size_t bytes)
{
    (void)bytes;
    free(memory);
    return 0;
}

/* Otherwise nearly every mutation would end at a checksum. */
static void repair(uint8_t *bytes, size_t length)
{
    struct chunk_header header;

    for (size_t at = TRACE_HEADER_BYTES; at + sizeof header <= length;
         at += sizeof header + header.length) {
        size_t rest = length - at - sizeof header;

        memcpy(&header, bytes + at, sizeof header);
        header.payload_checksum =
            checksum(bytes + at + sizeof header, header.length < rest ? header.length : rest);
        header.checksum = checksum(&header, offsetof(struct chunk_header, checksum));
        memcpy(bytes + at, &header, sizeof header);
    }
}

static void render(struct trace *trace)
{
    struct buffer out = {0};
    struct report report;

    trace_report(trace, &report);
    report_write_json(&report, &out);
    report_write_text(&report, (struct text_style){.colour = true, .unicode = true}, &out);
    report_write_text(&report, (struct text_style){.is_full = true}, &out);
    report_write_metrics(&report, &out);
    report_free(&report);
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    const struct trace_stop stops[] = {
        TRACE_WHOLE, TRACE_WHOLE, {80 * MILLISECOND, UINT64_MAX}, {UINT64_MAX, 24}};
    uint8_t *bytes = malloc(length ? length : 1);
    enum trace_state state;
    struct trace *trace;

    memcpy(bytes, data, length);
    repair(bytes, length);
    trace = trace_open_memory(bytes, length, stops[checksum(data, length) % COUNT_OF(stops)]);
    while ((state = trace_advance(trace)) == TRACE_MORE)
        continue;
    if (state == TRACE_DRAINED)
        render(trace);
    else if (!*trace_error(trace))
        abort();
    trace_close(trace);
    free(bytes);
    return 0;
}
