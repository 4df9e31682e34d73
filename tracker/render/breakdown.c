#include "tracker/render/breakdown.h"

#include <string.h>

#include "tracker/analysis/framework.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/sort.h"
#include "tracker/base/units.h"
#include "tracker/render/opaque.h"

enum {
    MOST_SCOPES = 4
};
enum {
    WHAT_COLUMN = 21,
    PLACE_COLUMN = 52
};

#define PART(...) ((struct breakdown_part){.bytes = __VA_ARGS__})

void split_add(struct split *split, enum account_class class, const struct holding *holding)
{
    const uint64_t *bytes = holding->bytes;

    if (class == ACCOUNT_INNER_TENSORS) {
        split->inner_tensors += bytes[ALLOCATED];
    } else if (class == ACCOUNT_POOL_CACHE) {
        split->plain += bytes[RESERVED];
    } else {
        *(class == ACCOUNT_TENSORS ? &split->tensors : &split->plain) += bytes[ALLOCATED];
        split->segments += bytes[RESERVED] - bytes[ALLOCATED];
    }
}

static struct split split_of(const struct report_device *device, enum moment moment, uint32_t owner)
{
    struct split split = {0};

    vector_each (account, &device->accounts) {
        if (account->holder != owner)
            continue;
        split_add(&split, account->key.class, &account->at[moment]);
        if (account->key.class != ACCOUNT_INNER_TENSORS && opaque_may_be_pool(account))
            split.maybe_pool += account->at[moment].bytes[ALLOCATED];
    }
    return split;
}

static uint64_t sum_of(const struct shares *shares)
{
    uint64_t sum = 0;

    vector_each (row, &shares->rows)
        sum += row->at_moment;
    return sum;
}

static void add_part(struct breakdown *breakdown, struct breakdown_part part)
{
    if (part.bytes)
        breakdown->parts[breakdown->count++] = part;
}

/* Another library, such as one that can pause them, may hold all of a framework's tensors. */
static bool shows_roles(const struct report_device *device, enum moment moment,
                        const struct split *split, const char *name)
{
    const struct framework *framework = framework_of_owner(name);
    uint64_t tensors = split->tensors + split->inner_tensors;
    struct role_sums roles = roles_at(device, moment);
    uint64_t all = 0;

    for (enum role role = 0; role < ROLES; role++)
        all += roles.bytes[role];
    return tensors && ((framework && framework->training) ||
                       (tensors == all && roles.bytes[ROLE_UNKNOWN] < all));
}

static void add_owner(struct breakdown *breakdown, const struct report_device *device,
                      enum moment moment, uint32_t owner, const char *name)
{
    struct split split = split_of(device, moment, owner);
    const char *setting = opaque_switch_of(name);
    uint64_t pool = setting ? split.maybe_pool : 0;

    add_part(breakdown, PART(split.tensors + split.inner_tensors, name, ", tensors",
                             .has_roles = shows_roles(device, moment, &split, name)));
    if (split.segments > split.inner_tensors)
        add_part(breakdown, PART(split.segments - split.inner_tensors, name, ", cached"));
    add_part(breakdown,
             PART(pool, name, ", a pool whose contents are not visible: any of it may be idle",
                  .setting = setting));
    add_part(breakdown, PART(split.plain - pool, name, ""));
}

void breakdown_of(struct breakdown *breakdown, const struct report *report,
                  const struct report_device *device, enum moment moment)
{
    struct shares owners = shares_of(device, BY_OWNER, moment);
    uint64_t others = sum_of(&owners);
    uint64_t rounding = known_or_zero(device->usage.rounding[moment]);

    breakdown->count = 0;
    breakdown->total = others + rounding;
    breakdown->label = rounding
                           ? "reserved and rounding; what the context and kernels add is unknown"
                           : "reserved; what the context and kernels add is unknown";
    if (device->usage.overhead[moment] != UNKNOWN) {
        uint64_t drivers_own = usage_drivers_own(&device->usage, moment);

        breakdown->total += drivers_own;
        breakdown->label = "used, as nvidia-smi shows it";
        add_part(breakdown, PART(drivers_own, "context and kernels", " (from the nearest sample)"));
    }
    add_part(breakdown, PART(rounding, "rounding", " (blocks take whole pages of 2 MiB)"));
    for (size_t i = 0; i < owners.rows.count && i < MOST_OWNERS; i++) {
        const struct share *owner = &owners.rows.items[i];

        add_owner(breakdown, device, moment, owner->id, owner_name(report->catalog, owner->id));
        others -= owner->at_moment;
    }
    add_part(breakdown, PART(others, "other libraries", ""));
    vector_free(&owners.rows);
}

static void write_owners(struct printer *printer, const struct report *report,
                         const struct report_device *device, enum moment moment, bool with_roles)
{
    struct breakdown breakdown;

    breakdown_of(&breakdown, report, device, moment);
    printer_format(printer, "  %12s  %s\n", format_size(breakdown.total).text, breakdown.label);
    if (device->usage.overhead[moment] == UNKNOWN && device->usage.device_wide)
        printer_format(printer, "  %12s  (all processes together took up to %s of the device)\n",
                       "", format_size(device->usage.peak).text);
    for (size_t i = 0; i < breakdown.count; i++) {
        const struct breakdown_part *part = &breakdown.parts[i];

        printer_format(printer, "  %12s    ", format_size(part->bytes).text);
        printer_name(printer, part->name, 40);
        printer_format(printer, "%s\n", part->remark);
        if (with_roles && part->has_roles)
            roles_write_split(printer, device, moment);
        if (part->setting)
            printer_format(printer, "  %12s      with %s it is only what is in use\n", "",
                           part->setting);
    }
}

void breakdown_write_owners(struct printer *printer, const struct report *report,
                            const struct report_device *device, enum moment moment)
{
    uint64_t paused = sleeps_paused_at(device, moment);

    write_owners(printer, report, device, moment, true);
    if (paused)
        printer_format(printer, "  %12s  more in paused tensors, whose memory is unmapped\n",
                       format_size(paused).text);
}

void breakdown_write_holders(struct printer *printer, const struct report *report,
                             const struct report_device *device)
{
    write_owners(printer, report, device, NOW, false);
}

/* There may be a line for each stack, so their labels are packed into one text. */
struct line {
    size_t start;
    const char *what, *place;
    uint32_t owner;
    uint64_t bytes, blocks;
};

static int largest_first(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    int order = ORDER(b->bytes, a->bytes);

    order = order ? order : strcmp(a->what, b->what);
    order = order ? order : strcmp(a->place, b->place);
    return order ? order : ORDER(a->owner, b->owner);
}

struct lines {
    VECTOR(struct line) rows;
    struct buffer labels;
    uint64_t bytes;
};

/* Stacks that read the same make one line. */
static struct lines lines_of(const struct report *report, const struct report_device *device,
                             enum moment moment)
{
    struct shares sites = shares_unsorted(device, BY_SITE_IN_USE, moment);
    struct lines lines = {0};
    struct label_memo memo = {0};
    struct table numbers = {0};

    vector_each (site, &sites.rows) {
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
    vector_free(&sites.rows);
    vector_free(&memo.traits);
    table_free(&numbers);
    vector_each (line, &lines.rows) {
        line->what = buffer_text(&lines.labels) + line->start;
        line->place = line->what + strlen(line->what) + 1;
    }
    vector_sort(&lines.rows, largest_first);
    return lines;
}

static void write_amount(struct printer *printer, uint64_t bytes, uint64_t whole)
{
    printer_format(printer, "  %12s %3u%%", format_size(bytes).text, percentage(bytes, whole));
    printer_pad_to(printer, WHAT_COLUMN);
}

static void write_line(struct printer *printer, const struct line *line, uint64_t whole,
                       const char *owner)
{
    struct buffer place = {0};
    struct figure blocks = format_count(line->blocks);
    size_t blocks_column = TEXT_WIDTH - strlen(blocks.text) - strlen(" blocks");

    buffer_add_text(&place, line->place);
    if (owner && !strstr(line->place, owner) && strcmp(line->what, owner) != 0)
        buffer_format(&place, " [%s]", owner);
    write_amount(printer, line->bytes, whole);
    printer_colour(printer, COLOUR_BOLD);
    printer_name(printer, line->what, PLACE_COLUMN - WHAT_COLUMN - 1);
    printer_colour(printer, COLOUR_PLAIN);
    printer_pad_to(printer, PLACE_COLUMN);
    printer_name(printer, buffer_text(&place), printer_room(printer));
    if (printer->column < blocks_column) {
        printer_pad_to(printer, blocks_column);
        printer_colour(printer, COLOUR_FAINT);
        printer_format(printer, "%s block%s", blocks.text, line->blocks == 1 ? "" : "s");
        printer_colour(printer, COLOUR_PLAIN);
    }
    printer_format(printer, "\n");
    buffer_free(&place);
}

void breakdown_write_lines(struct printer *printer, const struct report *report,
                           const struct report_device *device, enum moment moment, size_t most)
{
    struct lines lines = lines_of(report, device, moment);
    uint64_t rest = lines.bytes;
    size_t shown = lines.rows.count <= most ? lines.rows.count : most - 1;

    for (size_t i = 0; i < shown; i++) {
        const struct line *line = &lines.rows.items[i];
        bool stands_out = line->owner != lines.rows.items->owner;

        write_line(printer, line, lines.bytes,
                   stands_out ? owner_name(report->catalog, line->owner) : NULL);
        rest -= line->bytes;
    }
    if (rest) {
        write_amount(printer, rest, lines.bytes);
        printer_format(printer, "%s other lines\n", format_count(lines.rows.count - shown).text);
    }
    vector_free(&lines.rows);
    buffer_free(&lines.labels);
}

void breakdown_write_scopes(struct printer *printer, const struct report *report,
                            const struct report_device *device, enum moment moment)
{
    struct shares scopes = shares_of(device, BY_SCOPE, moment);
    uint64_t whole = sum_of(&scopes);
    bool has_scope = false;

    vector_each (scope, &scopes.rows)
        has_scope |= scope->id && scope->at_moment;
    for (size_t i = 0; has_scope && i < scopes.rows.count && i < MOST_SCOPES; i++) {
        const struct share *scope = &scopes.rows.items[i];
        struct buffer path = {0};

        if (!scope->at_moment)
            break;
        scope_write_path(&path, report->catalog, scope->id);
        printer_format(printer, "%s", i ? "" : "\n");
        write_amount(printer, scope->at_moment, whole);
        printer_format(printer, "%s", scope->id ? "scope " : "");
        printer_name(printer, buffer_text(&path), printer_room(printer));
        printer_format(printer, "\n");
        buffer_free(&path);
    }
    vector_free(&scopes.rows);
}
