#include "tracker/analysis/lines.h"

#include <string.h>

#include "tracker/analysis/labels.h"
#include "tracker/base/sort.h"

static int largest_first(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    int order = ORDER(b->bytes, a->bytes);

    order = order ? order : strcmp(a->what, b->what);
    order = order ? order : strcmp(a->place, b->place);
    return order ? order : ORDER(a->owner, b->owner);
}

struct lines lines_of_sites(const struct report *report, const struct shares *sites)
{
    struct lines lines = {0};
    struct label_memo memo = {0};
    struct table numbers = {0};

    vector_each (site, &sites->rows) {
        struct line line = {.start = lines.labels.length, .owner = site->owner};
        struct label label;
        uint64_t hash;
        uint32_t number;

        if (!site->at_moment)
            continue;
        label_one_of_many(&label, report->catalog, site->id, site->owner, &memo);
        hash = hash_bytes(0, label.what, strlen(label.what));
        hash = hash_bytes(hash, label.place, strlen(label.place));
        number = table_get(&numbers, hash, site->owner);
        if (!number) {
            buffer_add(&lines.labels, label.what, strlen(label.what) + 1);
            buffer_add(&lines.labels, label.place, strlen(label.place) + 1);
        }
        if (!number && !lines.labels.failed && vector_push(&lines.rows, line)) {
            number = (uint32_t)lines.rows.count;
            table_put(&numbers, hash, site->owner, number);
        }
        if (!number || !lines.rows.items)
            continue;
        lines.rows.items[number - 1].bytes += site->at_moment;
        lines.rows.items[number - 1].blocks += site->blocks_at_moment;
        lines.bytes += site->at_moment;
    }
    vector_free(&memo.traits);
    table_free(&numbers);
    vector_each (line, &lines.rows) {
        line->what = buffer_text(&lines.labels) + line->start;
        line->place = line->what + strlen(line->what) + 1;
    }
    vector_sort(&lines.rows, largest_first);
    return lines;
}

struct lines lines_of(const struct report *report, const struct report_device *device,
                      enum moment moment)
{
    struct shares sites = shares_unsorted(device, BY_SITE_IN_USE, moment);
    struct lines lines = lines_of_sites(report, &sites);

    vector_free(&sites.rows);
    return lines;
}

void lines_free(struct lines *lines)
{
    vector_free(&lines->rows);
    buffer_free(&lines->labels);
}
