#include "tools/cli/compare/changes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tracker/base/sort.h"

static uintptr_t group_of(const struct site_share *share)
{
    return share->site->name ? (uintptr_t)share->site->name : (uintptr_t)share->site;
}

/* strverscmp puts "train.py:9" before "train.py:10". */
static int by_group_and_position(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;

    if (group_of(a) != group_of(b))
        return ORDER(group_of(a), group_of(b));
    if (a->site->offset != b->site->offset)
        return ORDER(a->site->offset, b->site->offset);
    return strverscmp(a->site->place, b->site->place);
}

static int by_line(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;

    return a->site->line != b->site->line ? ORDER(a->site->line, b->site->line)
                                          : by_group_and_position(a, b);
}

static struct site_shares grouped(struct site_shares shares)
{
    struct site_shares copy = {or_die(calloc(shares.count + 1, sizeof *copy.rows)), shares.count};

    for (size_t i = 0; i < shares.count; i++)
        copy.rows[i] = shares.rows[i];
    qsort(copy.rows, copy.count, sizeof *copy.rows, by_group_and_position);
    return copy;
}

static struct site_share take_one(struct site_shares *shares)
{
    shares->count--;
    return *shares->rows++;
}

static struct site_shares take_group(struct site_shares *shares, uintptr_t group)
{
    struct site_shares taken = {shares->rows, 0};

    for (; shares->count && group_of(shares->rows) == group; taken.count++)
        take_one(shares);
    return taken;
}

static bool all_have_lines(struct site_shares shares)
{
    while (shares.count && shares.rows->site->line)
        take_one(&shares);
    return !shares.count;
}

/* Where one side has sites to spare, sizes decide which of them are the odd ones. */
static bool first_is_extra(struct site_shares own, struct site_shares other)
{
    uint64_t wanted;

    if (own.count <= other.count || !other.count)
        return !other.count;
    wanted = other.rows->bytes;
    for (size_t i = 1; i <= own.count - other.count; i++) {
        if (size_gap(own.rows[i].bytes, wanted) < size_gap(own.rows->bytes, wanted))
            return true;
    }
    return false;
}

static void pair_group(struct changes *changes, struct site_shares before, struct site_shares after)
{
    /* The optimiser reorders code, so addresses are only the second best order. */
    if (all_have_lines(before) && all_have_lines(after)) {
        qsort(before.rows, before.count, sizeof *before.rows, by_line);
        qsort(after.rows, after.count, sizeof *after.rows, by_line);
    }
    while (before.count || after.count) {
        bool is_gone = first_is_extra(before, after), is_new = first_is_extra(after, before);
        struct change change = {0};

        if (!is_new)
            change.before = take_one(&before);
        if (!is_gone)
            change.after = take_one(&after);
        if (change.before.bytes || change.after.bytes)
            changes->rows[changes->count++] = change;
    }
}

static int largest_first(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    const struct site *of_a = change_site(a), *of_b = change_site(b);
    int order =
        ORDER(size_gap(b->before.bytes, b->after.bytes), size_gap(a->before.bytes, a->after.bytes));

    order = order ? order : ORDER(b->after.bytes, a->after.bytes);
    order = order ? order : strcmp(of_a->what, of_b->what);
    order = order ? order : strverscmp(of_a->place, of_b->place);
    return order ? order : strcmp(of_a->owner, of_b->owner);
}

struct changes changes_between(struct site_shares before, struct site_shares after)
{
    struct changes changes = {or_die(calloc(before.count + after.count + 1, sizeof *changes.rows)),
                              0};
    struct site_shares old = grouped(before), new = grouped(after);

    for (before = old, after = new; before.count || after.count;) {
        uintptr_t group = before.count ? group_of(before.rows) : UINTPTR_MAX;

        if (after.count && group_of(after.rows) < group)
            group = group_of(after.rows);
        pair_group(&changes, take_group(&before, group), take_group(&after, group));
    }
    free(old.rows);
    free(new.rows);
    qsort(changes.rows, changes.count, sizeof *changes.rows, largest_first);
    return changes;
}

struct figure format_change(uint64_t before, uint64_t after)
{
    struct figure figure;

    snprintf(figure.text, sizeof figure.text, "%c%.24s", after < before ? '-' : '+',
             format_size(size_gap(before, after)).text);
    return figure;
}

void change_write(struct printer *printer, const struct change *change)
{
    const struct site_share *before = &change->before, *after = &change->after;

    printer_format(printer, "  %11s  %9s -> %-9s  ",
                   format_change(before->bytes, after->bytes).text,
                   before->site ? format_size(before->bytes).text : "none",
                   after->site ? format_size(after->bytes).text : "none");
    site_write(printer, change_site(change));
}
