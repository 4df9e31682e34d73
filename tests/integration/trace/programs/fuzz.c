/* A libFuzzer target: any bytes, through the reader of traces or of snapshots, and every renderer.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tools/snapshot/snapshot.h"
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

struct unread {
    const uint8_t *bytes;
    size_t length;
};

/* In short pieces, so that values straddle them. */
static ssize_t read_piece(void *argument, void *into, size_t most)
{
    struct unread *unread = argument;
    size_t length = unread->length < 61 ? unread->length : 61;

    length = length < most ? length : most;
    memcpy(into, unread->bytes, length);
    *unread = (struct unread){unread->bytes + length, unread->length - length};
    return (ssize_t)length;
}

/* Whatever is not refused must give a sound trace. */
static void read_snapshot(const uint8_t *data, size_t length)
{
    struct converted converted;
    enum trace_state state;
    struct trace *trace;

    snapshot_convert(
        &(struct snapshot_file){"fuzz.pickle", length, read_piece, &(struct unread){data, length}},
        &converted);
    if (!converted.bytes)
        return;
    trace = trace_open_snapshot(converted.bytes, converted.length, "", TRACE_WHOLE);
    while ((state = trace_advance(trace)) == TRACE_MORE)
        continue;
    if (state != TRACE_DRAINED)
        abort();
    render(trace);
    trace_close(trace);
    free(converted.bytes);
}

static void read_trace(const uint8_t *data, size_t length)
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
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    (length && *data == 0x80 ? read_snapshot : read_trace)(data, length);
    return 0;
}
