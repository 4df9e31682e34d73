/* Values as people type and read them. Nothing here depends on the host's locale. */
#ifndef TRACKER_BASE_UNITS_H
#define TRACKER_BASE_UNITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Part of a string. */
struct span {
    const char *start;
    size_t length;
};

/* The text less the spaces and the pairs of quotes around it. */
struct span span_trimmed(const char *text);
struct span span_trim(struct span span);
/* Compares with a lower-case word, in any letter case. */
bool span_is(struct span span, const char *word);

/* `parts` ends with NULL. A NULL text contains nothing. */
bool contains_any(const char *text, const char *const *parts);

bool parse_switch(struct span text, bool *on);
bool parse_count(struct span text, uint64_t *count);
/* "90", "1.5 s", "250ms", "5m", "2h"; a bare number is seconds. */
bool parse_duration(struct span text, uint64_t *nanoseconds);
bool parse_size(struct span text, uint64_t *bytes);
/* "50%", "12.5 %" */
#define WHOLE_SHARE UINT64_C(1000000)
bool parse_share(struct span text, uint64_t *millionths);

struct figure {
    char text[32];
};

/* "62.5 GiB", "512 B" */
struct figure format_size(uint64_t bytes);
/* "0.25 s", "41.3 s", "312 s", "3 h 05 min" */
struct figure format_duration(uint64_t nanoseconds);
/* "41.300250s": one word, which parse_duration reads back to the microsecond */
struct figure format_moment(uint64_t nanoseconds);
/* "4,200" */
struct figure format_count(uint64_t count);
/* "2026-01-31T09:00:00.000Z", from nanoseconds since 1970 */
struct figure format_date(uint64_t nanoseconds);
/* Rounded to the nearest whole. */
unsigned percentage(uint64_t part, uint64_t whole);

#endif
