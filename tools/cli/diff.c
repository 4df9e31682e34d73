/* `memtrack diff`: what changed between two runs. */
#include <stdlib.h>

#include "tools/cli/command/command.h"
#include "tools/cli/compare/changes.h"
#include "tools/cli/compare/totals.h"
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tracker/base/json.h"

enum side {
    BEFORE,
    AFTER,
    SIDES
};

enum {
    OPTION_JSON
};

enum {
    SCHEMA = 1,
    MOST_ROWS = 12,
    LEAST_SHARE = 200, /* one part in so many of the peak */
    MOST_IN_DETAIL = 8
};

static const char *const side_keys[] = {"before", "after"};

/* One device of one rank. A run that lacks it has NULL for both. */
struct pair {
    const struct process_totals *process[SIDES];
    const struct device_totals *device[SIDES];
};

struct pairs {
    VECTOR(struct pair) rows;
};

static enum side known_side(const struct pair *pair)
{
    return pair->device[AFTER] ? AFTER : BEFORE;
}

static struct device_totals device_on(const struct pair *pair, enum side side)
{
    return pair->device[side] ? *pair->device[side] : (struct device_totals){0};
}

static const struct device_totals *same_device(const struct process_totals *process,
                                               const struct device_totals *wanted)
{
    for (size_t i = 0; process && i < process->device_count; i++) {
        if (process->devices[i].backend == wanted->backend &&
            process->devices[i].index == wanted->index)
            return &process->devices[i];
    }
    return NULL;
}

static void pair_devices(struct pairs *pairs, const struct process_totals *const processes[SIDES])
{
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; processes[side] && i < processes[side]->device_count; i++) {
            struct pair pair = {0};

            pair.process[side] = processes[side];
            pair.device[side] = &processes[side]->devices[i];
            pair.device[!side] = same_device(processes[!side], pair.device[side]);
            pair.process[!side] = pair.device[!side] ? processes[!side] : NULL;
            if ((side == BEFORE || !pair.device[BEFORE]) && !vector_push(&pairs->rows, pair))
                or_die(NULL);
        }
    }
}

/* Processes of the same rank pair up in order of start. Two lone ones pair whatever their ranks. */
static struct pairs pair_runs(const struct job_totals runs[SIDES])
{
    struct pairs pairs = {0};
    size_t next[SIDES] = {0};

    while (next[BEFORE] < runs[BEFORE].count || next[AFTER] < runs[AFTER].count) {
        const struct process_totals *processes[SIDES];

        for (enum side side = 0; side < SIDES; side++)
            processes[side] = next[side] < runs[side].count ? &runs[side].items[next[side]] : NULL;
        if (processes[BEFORE] && processes[AFTER] && runs[BEFORE].count + runs[AFTER].count > 2 &&
            processes[BEFORE]->rank != processes[AFTER]->rank)
            processes[(uint32_t)processes[BEFORE]->rank < (uint32_t)processes[AFTER]->rank] = NULL;
        pair_devices(&pairs, processes);
        for (enum side side = 0; side < SIDES; side++)
            next[side] += processes[side] != NULL;
    }
    return pairs;
}

static void add_label(struct json *json, const char *key, const struct site *site)
{
    struct buffer label = {0};

    if (site)
        buffer_format(&label, "%s%s%s", site->what, *site->place ? " " : "", site->place);
    json_string(json, key, label.data);
    buffer_free(&label);
}

static void add_changes(struct json *json, const char *key, struct changes changes, bool of_sites)
{
    json_open(json, key, '[', JSON_LINES);
    for (const struct change *row = changes.rows; row && row < changes.rows + changes.count;
         row++) {
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, of_sites ? "owner" : "name", change_site(row)->owner);
        if (of_sites) {
            add_label(json, "label_before", row->before.site);
            add_label(json, "label_after", row->after.site);
        }
        json_number(json, "before", row->before.bytes);
        json_number(json, "after", row->after.bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
    free(changes.rows);
}

static void add_peaks(struct json *json, const char *key, const struct pair *pair,
                      enum measure measure)
{
    json_open(json, key, '{', JSON_ONE_LINE);
    for (enum side side = 0; side < SIDES; side++)
        json_number_or_null(json, side_keys[side], device_on(pair, side).peak[measure],
                            pair->device[side]);
    json_close(json, '}');
}

static const char *doubt_about(const struct process_totals *process)
{
    const char *unfinished = process ? process_totals_unfinished(process) : NULL;

    return unfinished || !process || process->exact ? unfinished : "inexact";
}

static bool has_roles(const struct pair *pair)
{
    return device_on(pair, BEFORE).has_roles || device_on(pair, AFTER).has_roles;
}

static bool has_budgets(const struct pair *pair)
{
    return device_on(pair, BEFORE).budget.count && device_on(pair, AFTER).budget.count;
}

static void add_pair(struct json *json, const struct pair *pair)
{
    struct device_totals before = device_on(pair, BEFORE), after = device_on(pair, AFTER);
    struct device_totals known = device_on(pair, known_side(pair));
    int32_t rank = pair->process[known_side(pair)]->rank;

    json_open(json, NULL, '{', JSON_LINES);
    json_number_or_null(json, "rank", (uint64_t)rank, rank != RANK_UNKNOWN);
    json_string(json, "backend", known.backend);
    json_number_or_null(json, "index", (uint64_t)known.index, known.index >= 0);
    json_open(json, "doubt", '{', JSON_ONE_LINE);
    for (enum side side = 0; side < SIDES; side++)
        json_string(json, side_keys[side], doubt_about(pair->process[side]));
    json_close(json, '}');
    add_peaks(json, "reserved", pair, RESERVED);
    add_peaks(json, "allocated", pair, ALLOCATED);
    add_changes(json, "owners", changes_between(before.owners, after.owners), false);
    add_changes(json, "roles",
                has_roles(pair) ? changes_between(before.roles, after.roles) : (struct changes){0},
                false);
    add_changes(json, "budget",
                has_budgets(pair) ? changes_between(before.budget, after.budget)
                                  : (struct changes){0},
                false);
    add_changes(json, "sites", changes_between(before.sites, after.sites), true);
    json_close(json, '}');
}

static void write_json(const struct pairs *pairs)
{
    struct json json = {.out = &(struct buffer){0}};

    json_open(&json, NULL, '{', JSON_LINES);
    json_number(&json, "schema", SCHEMA);
    json_open(&json, "devices", '[', JSON_LINES);
    vector_each (pair, &pairs->rows) {
        add_pair(&json, pair);
        output_write(stdout, json.out);
    }
    json_close(&json, ']');
    json_close(&json, '}');
    output_write(stdout, json.out);
}

static void write_changes(struct printer *printer, const char *title, struct changes changes)
{
    size_t changed = 0;

    while (changed < changes.count &&
           changes.rows[changed].before.bytes != changes.rows[changed].after.bytes)
        changed++;
    printer_format(printer, "  %s%s\n", title, changed ? "" : " no change");
    for (size_t i = 0; i < changed && i < MOST_ROWS; i++)
        change_write(printer, &changes.rows[i]);
    if (changed > MOST_ROWS)
        printer_format(printer, "  and %s smaller changes\n",
                       format_count(changed - MOST_ROWS).text);
    free(changes.rows);
}

/* In the report's words, and without the roles that are too small to show in it. */
static void write_roles(struct printer *printer, const char *title, struct changes changes,
                        uint64_t whole)
{
    const struct site *unknown = site_of_owner(role_names[ROLE_UNKNOWN]);
    const struct site *others = site_of_owner(role_in_words(ROLE_UNKNOWN));
    size_t kept = 0;

    for (size_t i = 0; i < changes.count; i++) {
        struct change row = changes.rows[i];

        row.before.site = row.before.site == unknown ? others : row.before.site;
        row.after.site = row.after.site == unknown ? others : row.after.site;
        if (row.before.bytes >= whole / LEAST_SHARE || row.after.bytes >= whole / LEAST_SHARE)
            changes.rows[kept++] = row;
    }
    changes.count = kept;
    write_changes(printer, title, changes);
}

static void write_peak(struct printer *printer, const char *title, uint64_t before, uint64_t after)
{
    printer_format(printer, "  %-14s %9s -> %-9s  %s\n", title, format_size(before).text,
                   format_size(after).text,
                   before == after ? "no change" : format_change(before, after).text);
}

static void write_pair(struct printer *printer, const struct pair *pair, bool in_detail)
{
    static const char *const runs[] = {"first", "second"};
    struct device_totals before = device_on(pair, BEFORE), after = device_on(pair, AFTER);
    enum side known = known_side(pair);
    uint64_t most = before.peak[ALLOCATED] > after.peak[ALLOCATED] ? before.peak[ALLOCATED]
                                                                   : after.peak[ALLOCATED];

    printer_colour(printer, COLOUR_BOLD);
    if (pair->process[known]->rank != RANK_UNKNOWN)
        printer_format(printer, "%s, ", process_totals_name(pair->process[known]).text);
    device_totals_write_name(printer, pair->device[known]);
    printer_colour(printer, COLOUR_PLAIN);
    if (!pair->device[!known])
        printer_format(printer, "  (only in the %s run)", runs[known]);
    for (enum side side = 0; side < SIDES; side++) {
        if (doubt_about(pair->process[side]))
            printer_format(printer, "  (%s run: %s)", runs[side], doubt_about(pair->process[side]));
    }
    printer_format(printer, "\n");
    write_peak(printer, "peak reserved", before.peak[RESERVED], after.peak[RESERVED]);
    write_peak(printer, "peak in use", before.peak[ALLOCATED], after.peak[ALLOCATED]);
    if (!in_detail)
        return;
    write_changes(
        printer, "By owner, when most was reserved:", changes_between(before.owners, after.owners));
    if (has_roles(pair))
        write_roles(printer,
                    "By role, when most was in use:", changes_between(before.roles, after.roles),
                    most);
    if (has_budgets(pair))
        write_roles(printer, "The budget, with each part at its highest:",
                    changes_between(before.budget, after.budget), most);
    write_changes(printer,
                  "By site, when most was in use:", changes_between(before.sites, after.sites));
}

static uint64_t movement(const struct pair *pair)
{
    struct device_totals before = device_on(pair, BEFORE), after = device_on(pair, AFTER);

    return size_gap(before.peak[RESERVED], after.peak[RESERVED]) +
           size_gap(before.peak[ALLOCATED], after.peak[ALLOCATED]);
}

static bool is_among_most_changed(const struct pairs *pairs, const struct pair *pair)
{
    uint64_t own = movement(pair);
    size_t ahead = 0;

    for (size_t i = 0; i < pairs->rows.count && ahead < MOST_IN_DETAIL; i++) {
        const struct pair *other = &pairs->rows.items[i];

        ahead += other < pair ? movement(other) >= own : movement(other) > own;
    }
    return ahead < MOST_IN_DETAIL;
}

static void write_text(const struct pairs *pairs)
{
    struct buffer text = {0};
    struct printer printer = output_printer(stdout, &text);

    if (!pairs->rows.count)
        printer_format(&printer, "Neither run holds a device.\n");
    vector_each (pair, &pairs->rows) {
        printer_format(&printer, "%s", text.length ? "\n" : "");
        write_pair(&printer, pair, is_among_most_changed(pairs, pair));
    }
    if (pairs->rows.count > MOST_IN_DETAIL)
        printer_format(&printer,
                       "\nDetails are shown for the %d that moved most; --json has all.\n",
                       MOST_IN_DETAIL);
    output_write(stdout, &text);
}

static int run_diff(const struct arguments *arguments)
{
    struct job_totals runs[SIDES];
    bool complete = true;

    if (paths_choose(arguments->operands, arguments->count) != SIDES)
        return fail_usage(arguments, "name two runs, each a trace or a folder of them");
    for (enum side side = 0; side < SIDES; side++) {
        struct trace_list traces = {0};

        complete &= trace_list_gather(&traces, &arguments->operands[side], 1);
        complete &= job_totals_read(&runs[side], &traces, AT_THE_END, DETAIL_ACROSS_RUNS);
        trace_list_free(&traces);
    }
    if (runs[BEFORE].count && runs[AFTER].count) {
        struct pairs pairs = pair_runs(runs);

        (arguments->values[OPTION_JSON] ? write_json : write_text)(&pairs);
        vector_free(&pairs.rows);
    }
    job_totals_free(&runs[BEFORE]);
    job_totals_free(&runs[AFTER]);
    return complete ? STATUS_FINE : STATUS_BAD_INPUT;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "[--json] A B",
    .summary = "Show what changed between two runs, by owner, role and site.",
    .details = "A and B are traces, PyTorch snapshots or folders, matched by rank and device. "
               "Sites are matched by "
               "name, so lines, addresses and folders may have moved.",
    .options = (const struct command_option[]){[OPTION_JSON] = {"json", NULL, "Print JSON."}, {0}},
    .run = run_diff,
};
