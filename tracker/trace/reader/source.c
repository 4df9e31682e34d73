#include "tracker/trace/reader/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tracker/base/memory.h"

enum {
    ZEROS_AT_ONCE = 64 << 10
};

static void close_file(struct source *source)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}

enum source_state source_fail(struct source *source, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(source->error, sizeof source->error, format, arguments);
    va_end(arguments);
    close_file(source);
    return SOURCE_BAD;
}

/* As many as there are of `length` bytes at `offset`. A failure sets the error. */
static const uint8_t *fetch(struct source *source, uint64_t offset, size_t length, size_t *got)
{
    struct buffer *scratch = &source->scratch;

    *got = 0;
    if (!source->path.length) {
        *got = source->memory_length - offset < length ? source->memory_length - offset : length;
        return source->memory + offset;
    }
    if (length >= scratch->capacity && !vector_grow(&scratch->data, &scratch->capacity, length + 1))
        source_fail(source, "%s", strerror(ENOMEM));
    while (!*source->error && *got < length) {
        ssize_t more =
            pread(source->descriptor, scratch->data + *got, length - *got, (off_t)(offset + *got));

        if (more < 0 && errno != EINTR)
            source_fail(source, "%s", strerror(errno));
        if (!more)
            break;
        *got += more > 0 ? (size_t)more : 0;
    }
    return (const uint8_t *)scratch->data;
}

/* An inode's number is soon used again, but a new file's first chunk has another time in it. */
static enum source_state open_file(struct source *source)
{
    const uint8_t *start;
    struct stat status;
    size_t got;

    source->descriptor = open(source->path.data, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source->descriptor < 0 || fstat(source->descriptor, &status))
        return source_fail(source, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return source_fail(source, "not a memtrack trace: it is not a regular file");
    start = fetch(source, 0, sizeof source->identity, &got);
    if (*source->error)
        return SOURCE_BAD;
    if (source->position >= sizeof source->identity &&
        (status.st_ino != source->inode || (uint64_t)status.st_size < source->position ||
         memcmp(start, source->identity, got) != 0)) {
        close_file(source);
        source->position = 0;
        return SOURCE_REPLACED;
    }
    memcpy(source->identity, start, got);
    source->inode = status.st_ino;
    return SOURCE_CHUNK;
}

static enum source_state drained(struct source *source, size_t remainder)
{
    close_file(source);
    source->has_remainder = remainder;
    return *source->error ? SOURCE_BAD : SOURCE_DRAINED;
}

/* A crashed node leaves a file's length, with zeros in place of what had not reached the disk. */
static bool has_only_zeros_from(struct source *source, uint64_t offset)
{
    for (size_t got = 1; got; offset += got) {
        const uint8_t *bytes = fetch(source, offset, ZEROS_AT_ONCE, &got);

        if (got && (*bytes || memcmp(bytes, bytes + 1, got - 1) != 0))
            return false;
    }
    return !*source->error;
}

static const char *hint_about(const uint8_t *start, size_t length)
{
    static const struct {
        const char *start, *hint;
    } others[] = {
        {"{", ": it looks like JSON; give the ." TRACE_EXTENSION " file"},
        {"\x1f\x8b", ": it is compressed; unpack it with gunzip"},
        {"\x28\xb5\x2f\xfd", ": it is compressed; unpack it with unzstd"},
        {"\xfd\x37zXZ", ": it is compressed; unpack it with unxz"},
        {"BZh", ": it is compressed; unpack it with bunzip2"},
        {"PK\3\4", ": it is an archive; unpack it with unzip"},
    };

    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (length >= strlen(others[i].start) &&
            !memcmp(start, others[i].start, strlen(others[i].start)))
            return others[i].hint;
    }
    return "";
}

static enum source_state read_header(struct source *source)
{
    size_t got, matched = 0;
    const uint8_t *bytes = fetch(source, 0, TRACE_HEADER_BYTES, &got);
    const char *hint = hint_about(bytes, got);
    uint32_t version = 0;
    bool stops;

    while (matched < got && matched < MAGIC_BYTES && (char)bytes[matched] == TRACE_MAGIC[matched])
        matched++;
    if (got == TRACE_HEADER_BYTES)
        memcpy(&version, bytes + MAGIC_BYTES, sizeof version);
    stops = has_only_zeros_from(source, matched);
    if (*source->error)
        return SOURCE_BAD;
    if (stops && !matched)
        return source_fail(source, "the file is empty%s", got ? ": it holds only zeros" : "");
    if (!stops && matched < MAGIC_BYTES)
        return source_fail(source, "not a memtrack trace%s", hint);
    if (stops || got < TRACE_HEADER_BYTES)
        return drained(source, got);
    if (!version)
        return source_fail(source, "damaged: its format version is 0");
    if (version > TRACE_VERSION)
        return source_fail(source,
                           "its format version, %" PRIu32 ", is newer than this memtrack's (%d): "
                           "read it with a newer memtrack",
                           version, TRACE_VERSION);
    source->version = version;
    source->position = TRACE_HEADER_BYTES;
    return SOURCE_CHUNK;
}

/* For the first `length` bytes of the next chunk, whose checksum is wrong. */
static enum source_state cut_or_damaged(struct source *source, size_t length)
{
    if (has_only_zeros_from(source, source->position + length - 1) || *source->error)
        return drained(source, length);
    return source_fail(source, "damaged: the chunk at byte %" PRIu64 " fails its checksum",
                       source->position);
}

enum source_state source_next(struct source *source, enum chunk_type *type, struct wire *payload)
{
    enum source_state state = *source->error ? SOURCE_BAD : SOURCE_CHUNK;
    struct chunk_header header;
    const uint8_t *bytes;
    size_t got;

    if (state == SOURCE_CHUNK && source->path.length && source->descriptor < 0)
        state = open_file(source);
    if (state == SOURCE_CHUNK && !source->position)
        state = read_header(source);
    if (state != SOURCE_CHUNK)
        return state;
    bytes = fetch(source, source->position, sizeof header, &got);
    if (got < sizeof header)
        return drained(source, got);
    memcpy(&header, bytes, sizeof header);
    if (header.checksum != checksum(&header, offsetof(struct chunk_header, checksum)))
        return cut_or_damaged(source, sizeof header);
    if (header.length > LARGEST_CHUNK)
        return source_fail(source, "the chunk at byte %" PRIu64 " is past the limit of %d MiB",
                           source->position, LARGEST_CHUNK >> 20);
    bytes = fetch(source, source->position + sizeof header, header.length, &got);
    if (got < header.length)
        return drained(source, sizeof header + got);
    if (header.payload_checksum != checksum(bytes, got))
        return cut_or_damaged(source, sizeof header + got);
    source->position += sizeof header + got;
    *type = header.type;
    *payload = (struct wire){.at = bytes, .end = bytes + got};
    return SOURCE_CHUNK;
}

void source_free(struct source *source)
{
    close_file(source);
    buffer_free(&source->path);
    buffer_free(&source->scratch);
}
