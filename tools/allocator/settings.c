#include "tools/allocator/settings.h"

#include <string.h>

#include "tracker/base/units.h"

enum {
    USUAL_LARGE_SEGMENT = 20 << 20,
    MOST_MEGABYTES = 1 << 30,
    MOST_DIVISIONS = 1 << 20
};

/* Takes from `rest` what comes before the first of the marks that is not in brackets. */
static struct span take(struct span *rest, const char *marks)
{
    struct span part = {rest->start, 0};
    size_t taken;

    for (int depth = 0; part.length < rest->length; part.length++) {
        char letter = rest->start[part.length];

        depth += (letter == '[') - (letter == ']');
        if (!depth && strchr(marks, letter))
            break;
    }
    taken = part.length + (part.length < rest->length);
    *rest = (struct span){rest->start + taken, rest->length - taken};
    return span_trim(part);
}

static bool read_megabytes(struct span text, uint64_t least, uint64_t *bytes)
{
    uint64_t count;

    if (!parse_count(text, &count) || count < least)
        return false;
    *bytes = (count < MOST_MEGABYTES ? count : MOST_MEGABYTES) << 20;
    return true;
}

static bool read_power_of_two(struct span text, uint64_t *count)
{
    return parse_count(text, count) && !(*count & (*count - 1)) && *count <= MOST_DIVISIONS;
}

static void fill(uint32_t *divisions, unsigned from, unsigned to, uint64_t count)
{
    while (from < to)
        divisions[from++] = (uint32_t)count;
}

/* "4", or "[256:1,512:2,>:4]", whose first interval takes in the smaller ones. */
static bool read_divisions(struct span text, uint32_t *divisions)
{
    uint64_t count, megabytes;
    unsigned last = 0;

    if (read_power_of_two(text, &count)) {
        fill(divisions, 0, DIVISION_INTERVALS, count);
        return true;
    }
    if (text.length < 2 || *text.start != '[' || text.start[text.length - 1] != ']')
        return false;
    text = (struct span){text.start + 1, text.length - 2};
    for (bool is_first = true; text.length; is_first = false) {
        struct span pair = take(&text, ","), bound = take(&pair, ":");

        if (!read_power_of_two(span_trim(pair), &count))
            return false;
        if (span_is(bound, ">")) {
            fill(divisions, last + 1, DIVISION_INTERVALS, count);
            continue;
        }
        if (!read_power_of_two(bound, &megabytes) || !megabytes)
            return false;
        last = (unsigned)__builtin_ctzll(megabytes);
        last = last < DIVISION_INTERVALS ? last : DIVISION_INTERVALS - 1;
        fill(divisions, is_first ? 0 : last, last + 1, count);
    }
    return true;
}

/* These leave the device's blocks where they are. The threshold acts only under a fraction. */
static bool changes_nothing(struct span key)
{
    return span_is(key, "garbage_collection_threshold") || !strncmp(key.start, "pinned_", 7) ||
           !strncmp(key.start, "release_lock_on_", 16);
}

/* What is wrong with the option, or NULL. */
static const char *read_option(struct allocator_settings *settings, struct span key,
                               struct span value)
{
    static const char *const wants_size = "needs a whole number of MiB, at least 20";

    if (span_is(key, "expandable_segments"))
        return parse_switch(value, &settings->is_expandable) ? NULL : "needs True or False";
    if (span_is(key, "max_split_size_mb"))
        return read_megabytes(value, 20, &settings->max_split) ? NULL : wants_size;
    if (span_is(key, "max_non_split_rounding_mb"))
        return read_megabytes(value, 20, &settings->max_rounding) ? NULL : wants_size;
    if (span_is(key, "large_segment_size_mb"))
        return read_megabytes(value, 11, &settings->large_segment)
                   ? NULL
                   : "needs a whole number of MiB, at least 11";
    if (span_is(key, "roundup_power2_divisions"))
        return read_divisions(value, settings->divisions)
                   ? NULL
                   : "needs a power of two, or a list such as [256:1,512:2,>:4]";
    if (span_is(key, "backend"))
        return span_is(value, "native") ? NULL : "cannot be replayed: only the native one can";
    return changes_nothing(key) ? NULL
                                : "is not a setting that can be replayed: those are "
                                  "expandable_segments, max_split_size_mb, "
                                  "roundup_power2_divisions, max_non_split_rounding_mb and "
                                  "large_segment_size_mb";
}

bool allocator_settings_parse(struct allocator_settings *settings, const char *text,
                              struct buffer *error)
{
    const char *variable = text ? strstr(text, "ALLOC_CONF=") : NULL;
    struct span rest = span_trimmed(text ? text : "");
    bool is_whole = true;

    *settings =
        (struct allocator_settings){.large_segment = USUAL_LARGE_SEGMENT, .max_split = UINT64_MAX};
    if (variable) {
        take(&rest, "=");
        rest = span_trim(rest);
    }
    while (rest.length) {
        struct span option = take(&rest, ",;"), key = take(&option, ":=");
        const char *fault = key.length && !span_is(key, "default")
                                ? read_option(settings, key, span_trim(option))
                                : NULL;

        if (fault && is_whole && error)
            buffer_format(error, "%.*s %s", (int)key.length, key.start, fault);
        is_whole &= !fault;
    }
    if (!settings->max_rounding)
        settings->max_rounding = settings->large_segment;
    return is_whole;
}

bool allocator_settings_equal(const struct allocator_settings *a,
                              const struct allocator_settings *b)
{
    return a->is_expandable == b->is_expandable && a->large_segment == b->large_segment &&
           a->max_split == b->max_split && a->max_rounding == b->max_rounding &&
           !memcmp(a->divisions, b->divisions, sizeof a->divisions);
}
