#include "tracker/base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tracker/base/memory.h"
#include "tracker/base/os.h"

__extension__ typedef unsigned __int128 wide;

static struct span skip(struct span span, size_t count)
{
    return (struct span){span.start + count, span.length - count};
}

/* Text pasted from a document brings no-break spaces and curly quotes with it. */
static const char *const spaces[] = {" ", "\t", "\r", "\n", "\u00a0", "\u202f", "\ufeff"};
static const char *const quotes[][2] = {
    {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

static bool strip(struct span *span, const char *front, const char *back)
{
    size_t before = strlen(front), after = strlen(back);

    if (span->length < before + after || memcmp(span->start, front, before) != 0 ||
        memcmp(span->start + span->length - after, back, after) != 0)
        return false;
    *span = (struct span){span->start + before, span->length - before - after};
    return true;
}

struct span span_trim(struct span span)
{
    for (size_t before = SIZE_MAX; span.length != before;) {
        before = span.length;
        for (size_t i = 0; i < COUNT_OF(spaces); i++) {
            strip(&span, spaces[i], "");
            strip(&span, "", spaces[i]);
        }
        for (size_t i = 0; i < COUNT_OF(quotes); i++)
            strip(&span, quotes[i][0], quotes[i][1]);
    }
    return span;
}

struct span span_trimmed(const char *text)
{
    return span_trim((struct span){text, strlen(text)});
}

static char lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

bool span_is(struct span span, const char *word)
{
    for (size_t i = 0; i < span.length; i++) {
        if (!word[i] || lower(span.start[i]) != word[i])
            return false;
    }
    return !word[span.length];
}

bool contains_any(const char *text, const char *const *parts)
{
    while (text && *parts && !strstr(text, *parts))
        parts++;
    return text && *parts;
}

bool parse_switch(struct span text, bool *on)
{
    static const char *const words[][2] = {
        {"0", "1"}, {"false", "true"}, {"no", "yes"},         {"off", "on"},
        {"n", "y"}, {"none", "on"},    {"disable", "enable"}, {"disabled", "enabled"}};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (span_is(text, words[i][0]) || span_is(text, words[i][1])) {
            *on = span_is(text, words[i][1]);
            return true;
        }
    }
    return false;
}

/* A decimal number as a fraction, and the word after it. */
struct quantity {
    uint64_t numerator, denominator;
    struct span unit;
};

static bool parse_quantity(struct span text, struct quantity *quantity)
{
    bool has_digit = false, past_point = false;

    *quantity = (struct quantity){.denominator = 1};
    for (; text.length; text = skip(text, 1)) {
        unsigned digit = (unsigned)(*text.start - '0');

        if (*text.start == '.' && !past_point) {
            past_point = true;
            continue;
        }
        if (digit > 9)
            break;
        has_digit = true;
        if (quantity->numerator > UINT64_MAX / 10 - 1 || quantity->denominator > UINT64_MAX / 10) {
            if (past_point)
                continue;
            return false;
        }
        quantity->numerator = quantity->numerator * 10 + digit;
        quantity->denominator *= past_point ? 10 : 1;
    }
    quantity->unit = span_trim(text);
    return has_digit;
}

static bool scale(const struct quantity *quantity, uint64_t factor, uint64_t *value)
{
    wide result = (wide)quantity->numerator * factor / quantity->denominator;

    if (result > INT64_MAX)
        return false;
    *value = (uint64_t)result;
    return true;
}

bool parse_share(struct span text, uint64_t *millionths)
{
    struct quantity quantity;

    return parse_quantity(text, &quantity) && span_is(quantity.unit, "%") &&
           scale(&quantity, WHOLE_SHARE / 100, millionths);
}

bool parse_count(struct span text, uint64_t *count)
{
    struct quantity quantity;

    return parse_quantity(text, &quantity) && !quantity.unit.length && quantity.denominator == 1 &&
           scale(&quantity, 1, count);
}

bool parse_duration(struct span text, uint64_t *nanoseconds)
{
    static const struct {
        uint64_t length;
        const char *words[6];
    } units[] = {
        {MILLISECOND, {"ms", "msec"}},
        {SECOND, {"", "s", "sec", "secs", "second", "seconds"}},
        {60 * SECOND, {"m", "min", "mins", "minute", "minutes"}},
        {3600 * SECOND, {"h", "hr", "hour", "hours"}},
        {86400 * SECOND, {"d", "day", "days"}},
    };
    struct quantity quantity;

    if (!parse_quantity(text, &quantity))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (size_t j = 0; j < COUNT_OF(units[i].words) && units[i].words[j]; j++) {
            if (span_is(quantity.unit, units[i].words[j]))
                return scale(&quantity, units[i].length, nanoseconds);
        }
    }
    return false;
}

bool parse_size(struct span text, uint64_t *bytes)
{
    struct quantity quantity;
    uint64_t binary = 1, decimal = 1;

    if (!parse_quantity(text, &quantity))
        return false;
    if (!quantity.unit.length || span_is(quantity.unit, "b") || span_is(quantity.unit, "bytes"))
        return quantity.denominator == 1 && scale(&quantity, 1, bytes);
    for (const char *prefix = "kmgt"; *prefix; prefix++) {
        struct span rest = skip(quantity.unit, 1);

        binary *= 1024;
        decimal *= 1000;
        if (lower(*quantity.unit.start) != *prefix)
            continue;
        if (span_is(rest, "b"))
            return scale(&quantity, decimal, bytes);
        return (!rest.length || span_is(rest, "i") || span_is(rest, "ib")) &&
               scale(&quantity, binary, bytes);
    }
    return false;
}

static uint64_t divide_rounding(wide dividend, uint64_t divisor)
{
    return (uint64_t)((dividend + divisor / 2) / divisor);
}

#define PRINT(figure, ...) snprintf((figure).text, sizeof(figure).text, __VA_ARGS__)

struct figure format_size(uint64_t bytes)
{
    struct figure figure;
    uint64_t unit = 1024, tenths;
    const char *prefix = "KMGTPE";

    if (bytes < unit) {
        PRINT(figure, "%" PRIu64 " B", bytes);
        return figure;
    }
    for (; (tenths = divide_rounding((wide)bytes * 10, unit)) >= 10240; prefix++)
        unit *= 1024;
    PRINT(figure, "%" PRIu64 ".%" PRIu64 " %ciB", tenths / 10, tenths % 10, *prefix);
    return figure;
}

struct figure format_duration(uint64_t nanoseconds)
{
    struct figure figure;
    uint64_t hundredths = divide_rounding(nanoseconds, SECOND / 100);
    uint64_t tenths = divide_rounding(nanoseconds, SECOND / 10);
    uint64_t seconds = divide_rounding(nanoseconds, SECOND), minutes = seconds / 60;

    if (hundredths < 1000)
        PRINT(figure, "%" PRIu64 ".%02" PRIu64 " s", hundredths / 100, hundredths % 100);
    else if (tenths < 1000)
        PRINT(figure, "%" PRIu64 ".%" PRIu64 " s", tenths / 10, tenths % 10);
    else if (minutes < 60)
        PRINT(figure, "%" PRIu64 " s", seconds);
    else
        PRINT(figure, "%" PRIu64 " h %02" PRIu64 " min", minutes / 60, minutes % 60);
    return figure;
}

struct figure format_moment(uint64_t nanoseconds)
{
    struct figure figure;

    PRINT(figure, "%" PRIu64 ".%06" PRIu64 "s", nanoseconds / SECOND, nanoseconds % SECOND / 1000);
    return figure;
}

struct figure format_count(uint64_t count)
{
    struct figure digits, figure = {{0}};
    int length = PRINT(digits, "%" PRIu64, count);

    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            figure.text[to++] = ',';
        figure.text[to++] = digits.text[from];
    }
    return figure;
}

/* By hand, since gmtime_r takes a lock and reads the time zone's file. */
struct figure format_date(uint64_t nanoseconds)
{
    static const uint8_t month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    unsigned days = (unsigned)(nanoseconds / SECOND / 86400), year = 1970, month = 0;
    unsigned seconds = (unsigned)(nanoseconds / SECOND % 86400);
    struct figure figure;

    for (;;) {
        bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        unsigned length = month_days[month] + (month == 1 && leap);

        if (days < length)
            break;
        days -= length;
        month = (month + 1) % 12;
        year += !month;
    }
    PRINT(figure, "%04u-%02u-%02uT%02u:%02u:%02u.%03uZ", year % 10000, month + 1, days % 100 + 1,
          seconds / 3600, seconds / 60 % 60, seconds % 60,
          (unsigned)(nanoseconds / MILLISECOND % 1000));
    return figure;
}

unsigned percentage(uint64_t part, uint64_t whole)
{
    return whole ? (unsigned)divide_rounding((wide)part * 100, whole) : 0;
}
