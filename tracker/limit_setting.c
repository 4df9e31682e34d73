#include "tracker/limit_setting.h"

#include <string.h>

/* A smaller one is a slip, such as "24" for 24 GiB. */
#define SMALLEST_CAP (UINT64_C(1) << 20)

/* Takes what stands before the first `separator` off `text`. False when there is none. */
static bool cut(struct span *text, char separator, struct span *before)
{
    const char *at = memchr(text->start, separator, text->length);

    if (!at)
        return false;
    *before = span_trim((struct span){text->start, (size_t)(at - text->start)});
    *text = span_trim((struct span){at + 1, (size_t)(text->start + text->length - at - 1)});
    return true;
}

static bool parse_entry(struct span text, struct limits *limits)
{
    struct cap *cap = &limits->others;
    struct span prefix;
    uint64_t index;

    if (cut(&text, ':', &prefix) || cut(&text, '=', &prefix)) {
        if (!parse_count(prefix, &index) || index >= LIMITED_DEVICES)
            return false;
        cap = &limits->by_index[index];
    }
    if (cap->amount)
        return false;
    limits->is_set = true;
    cap->is_share = parse_share(text, &cap->amount);
    if (cap->is_share)
        return cap->amount && cap->amount <= WHOLE_SHARE;
    return parse_size(text, &cap->amount) && cap->amount >= SMALLEST_CAP;
}

bool limits_parse(struct span text, void *field)
{
    struct limits limits = {0};
    struct span entry;
    bool on;

    if (parse_switch(text, &on))
        return !on;
    while (cut(&text, ',', &entry)) {
        if (!parse_entry(entry, &limits))
            return false;
    }
    if (text.length && !parse_entry(text, &limits))
        return false;
    *(struct limits *)field = limits;
    return true;
}

uint64_t limits_cap(const struct limits *limits, int index, uint64_t capacity)
{
    bool has_own = index >= 0 && index < LIMITED_DEVICES && limits->by_index[index].amount;
    const struct cap *cap = has_own ? &limits->by_index[index] : &limits->others;

    if (!cap->is_share)
        return cap->amount;
    return capacity / WHOLE_SHARE * cap->amount +
           capacity % WHOLE_SHARE * cap->amount / WHOLE_SHARE;
}
