#include "tracker/base/json.h"
#include "tracker/base/units.h"
#include "tracker/ledger/pauses.h"
#include "tracker/render/printer.h"
#include "tracker/trace/section.h"

const char *const role_names[ROLES] = {
    [ROLE_UNKNOWN] = "unknown",         [ROLE_WEIGHTS] = "weights",
    [ROLE_GRADIENTS] = "gradients",     [ROLE_OPTIMIZER] = "optimizer",
    [ROLE_ACTIVATIONS] = "activations", [ROLE_TEMPORARIES] = "temporaries",
};

/* For the role that takes most. */
static const char *const remedies[ROLES] = {
    [ROLE_WEIGHTS] = "try a 16-bit or quantised model, or shard it with FSDP",
    [ROLE_GRADIENTS] = "train fewer weights (LoRA), or shard them with FSDP",
    [ROLE_OPTIMIZER] = "try an 8-bit optimizer or Adafactor, or shard it with FSDP",
    [ROLE_ACTIVATIONS] = "try gradient checkpointing, or smaller batches with accumulation",
    [ROLE_TEMPORARIES] = "try smaller batches, or split up the largest lines above",
};

enum role roles_of_live(const struct ledger *ledger, const struct block *tensor)
{
    return phases_show_training(&ledger->phases) ? lifetimes_role_so_far(ledger, tensor)
                                                 : ROLE_UNKNOWN;
}

enum role roles_of_gone(const struct ledger *ledger, enum role role)
{
    return phases_show_training(&ledger->phases) ? role : ROLE_UNKNOWN;
}

static struct role_sums sum_live(const struct ledger *ledger, uint8_t device, uint64_t awake_before)
{
    struct role_sums sums = {{0}};

    vector_each (block, &ledger->blocks) {
        if (block->state & (BLOCK_INNER | BLOCK_TENSOR) && block->device == device &&
            pauses_awake_since(ledger, block) < awake_before)
            sums.bytes[roles_of_live(ledger, block)] += block->size;
    }
    return sums;
}

void roles_note_failure(struct ledger *ledger, uint8_t device)
{
    ledger->devices[device]->roles.at_failure = sum_live(ledger, device, UINT64_MAX);
}

bool roles_copy(struct report_device *row, const struct ledger *ledger, const struct device *device,
                uint8_t id)
{
    row->roles.recomputes = ledger->phases.recomputes;
    row->roles.now = sum_live(ledger, id, UINT64_MAX);
    row->roles.at_peak = sum_live(ledger, id, device->peak_position);
    vector_each (tensor, &device->gone_since_peak)
        row->roles.at_peak.bytes[roles_of_gone(ledger, tensor->role)] += tensor->size;
    return true;
}

static void wire_sums(struct section *section, struct role_sums *sums)
{
    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++)
        WIRE(section, role, sums->bytes[role]);
}

void roles_wire(struct section *section, struct roles_view *view)
{
    WIRE_SECTION(section, 1, &view->now, wire_sums);
    WIRE_SECTION(section, 2, &view->at_peak, wire_sums);
    WIRE_UP_TO(section, 3, view->recomputes, 1);
}

struct role_sums roles_at(const struct report_device *device, unsigned moment)
{
    struct role_sums sums = moment == NOW ? device->roles.now : device->roles.at_peak;
    uint64_t left = 0;

    vector_each (account, &device->accounts) {
        if (account->key.class == ACCOUNT_TENSORS || account->key.class == ACCOUNT_INNER_TENSORS)
            left += account->at[moment].bytes[ALLOCATED];
    }
    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++) {
        sums.bytes[role] = sums.bytes[role] < left ? sums.bytes[role] : left;
        left -= sums.bytes[role];
    }
    sums.bytes[ROLE_UNKNOWN] = left;
    return sums;
}

void roles_write_json(struct json *json, const struct report *report,
                      const struct report_device *device)
{
    struct role_sums now = roles_at(device, NOW), at_peak = roles_at(device, AT_ALLOCATED_PEAK);

    (void)report;
    json_open(json, "roles", '[', JSON_LINES);
    for (enum role role = 0; role < ROLES; role++) {
        if (!now.bytes[role] && !at_peak.bytes[role])
            continue;
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", role_names[role]);
        json_number(json, "current", now.bytes[role]);
        json_number(json, "at_peak", at_peak.bytes[role]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_bool(json, "roles_inferred", true);
}

static enum role largest_of(const struct role_sums *sums)
{
    enum role largest = ROLE_UNKNOWN;

    for (enum role role = 0; role < ROLES; role++)
        largest = sums->bytes[role] > sums->bytes[largest] ? role : largest;
    return largest;
}

void roles_write_split(struct printer *printer, const struct report_device *device, unsigned moment)
{
    struct role_sums sums = roles_at(device, moment);
    enum role first = largest_of(&sums);
    uint64_t whole = 0;

    for (enum role role = 0; role < ROLES; role++)
        whole += sums.bytes[role];
    if (sums.bytes[ROLE_UNKNOWN] == whole) {
        printer_format(
            printer, "  %12s      roles unknown: they follow from a finished training step\n", "");
        return;
    }
    /* What is under half a percent would only show as 0%. */
    for (enum role role = first; sums.bytes[role] > whole / 200; role = largest_of(&sums)) {
        printer_format(printer, "  %12s      %-11s %3u%%", format_size(sums.bytes[role]).text,
                       role_names[role], percentage(sums.bytes[role], whole));
        printer_format(printer, "%s\n", role == first ? "  (roles are inferred)" : "");
        sums.bytes[role] = 0;
    }
}

void roles_write_remedy(struct printer *printer, const struct report_device *device,
                        unsigned moment)
{
    struct role_sums sums = roles_at(device, moment);
    enum role largest = largest_of(&sums);
    const char *remedy = remedies[largest];

    if (largest == ROLE_ACTIVATIONS && device->roles.recomputes)
        remedy = "try smaller batches with accumulation; checkpointing is already on";
    if (remedy)
        printer_format(printer, "  To need less for %s, %s.\n", role_names[largest], remedy);
}

void roles_write_text(struct printer *printer, const struct report *report,
                      const struct report_device *device)
{
    roles_write_remedy(printer, device, report->stops_early ? NOW : AT_ALLOCATED_PEAK);
}

void roles_books_free(struct roles_books *books)
{
    (void)books;
}

void roles_view_free(struct roles_view *view)
{
    (void)view;
}

void roles_visit_stacks(const struct roles_view *view, stack_visitor *visit, void *argument)
{
    (void)view, (void)visit, (void)argument;
}
