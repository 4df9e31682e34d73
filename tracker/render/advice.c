#include "tracker/render/advice.h"

#include <string.h>

#include "tracker/analysis/findings/findings.h"
#include "tracker/analysis/findings/oom/words.h"
#include "tracker/analysis/tips.h"
#include "tracker/base/sort.h"
#include "tracker/render/json_values.h"
#include "tracker/render/verdict.h"

struct row {
    struct advice advice;
    size_t start; /* of its message */
    const char *kind;
    uint32_t backend;
    int32_t index;
    bool is_verdicts;
};

struct list {
    VECTOR(struct row) rows;
    struct buffer messages;
    size_t start; /* of the one that is being written */
};

static void add(struct list *list, struct row row)
{
    bool is_new = row.advice.action;

    row.start = list->start;
    buffer_add(&list->messages, "", 1);
    list->start = list->messages.length;
    if (list->messages.failed)
        return;
    vector_each (known, &list->rows) {
        if (is_new && known->backend == row.backend && known->index == row.index &&
            !strcmp(known->advice.action, row.advice.action))
            is_new = false;
    }
    if (is_new)
        (void)vector_push(&list->rows, row);
}

static void add_for(struct list *list, const struct finding *finding, struct advice advice)
{
    add(list, (struct row){.advice = advice,
                           .kind = finding_kind_name(finding->kind),
                           .backend = finding->backend,
                           .index = finding->index,
                           .is_verdicts = finding->kind == FINDING_OOM});
}

static int most_useful_first(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    uint64_t saved_a = known_or_zero(a->advice.saves), saved_b = known_or_zero(b->advice.saves);

    return a->is_verdicts || b->is_verdicts || saved_a == saved_b ? ORDER(a->start, b->start)
                                                                  : ORDER(saved_b, saved_a);
}

static struct list list_of(const struct report *report)
{
    const struct finding *verdict = verdict_of(report);
    struct list list = {0};
    struct buffer *out = &list.messages;

    if (verdict) {
        add_for(&list, verdict, oom_descriptor.advise(out, report, verdict));
        for (unsigned i = 0; oom_other_remedy(verdict, i); i++)
            add_for(&list, verdict,
                    oom_write_remedy(out, report, verdict, oom_other_remedy(verdict, i)));
    }
    vector_each (finding, &report->findings) {
        const struct finding_descriptor *descriptor = finding_descriptor_of(finding->kind);

        if (descriptor->advise && !verdict_covers(report, finding))
            add_for(&list, finding, descriptor->advise(out, report, finding));
    }
    vector_each (device, &report->devices)
        add(&list, (struct row){.advice = tip_write(out, report, device),
                                .backend = device->backend,
                                .index = device->index});
    vector_sort(&list.rows, most_useful_first);
    return list;
}

void advice_write_json(struct json *json, const struct report *report)
{
    struct list list = list_of(report);

    json_open(json, "advice", '[', JSON_LINES);
    vector_each (row, &list.rows) {
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "action", row->advice.action);
        json_write_bytes(json, "saves", row->advice.saves);
        json_string(json, "message", buffer_text(&list.messages) + row->start);
        json_string(json, "backend", catalog_name(report->catalog, row->backend));
        json_number_or_null(json, "device", (uint64_t)row->index, row->index >= 0);
        json_string(json, "kind", row->kind);
        json_close(json, '}');
    }
    json_close(json, ']');
    vector_free(&list.rows);
    buffer_free(&list.messages);
}

void advice_write_tip(struct printer *printer, const struct report *report,
                      const struct report_device *device)
{
    struct buffer message = {0};

    if (tip_write(&message, report, device).action) {
        printer_format(printer, "  ");
        printer_paragraph(printer, buffer_text(&message));
    }
    buffer_free(&message);
}
