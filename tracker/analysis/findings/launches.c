/* Launches on freed buffers, frees of lent ones, and device faults. */
#include <inttypes.h>

#include "tracker/analysis/findings/findings.h"
#include "tracker/base/units.h"

enum misuse_fact {
    FACT_ADDRESS = 0,
    FACT_ARGUMENT = 1,
    FACT_COUNT = 2,
    FACT_IS_SURE = 3,
    FACT_IS_TENSOR = 4,
    FACT_IN_STRUCT = 5,
    FACT_WAS_LENT = 6
};

enum fault_fact {
    FACT_RECORDER_WAS_ON = 0
};

void use_after_free_find(struct report *report, const struct ledger *ledger)
{
    vector_each (misuse, &ledger->flight.misuses) {
        const struct launch_buffer *buffer = &misuse->buffer;

        findings_add(report, ledger,
                     (struct finding){
                         .kind = FINDING_USE_AFTER_FREE,
                         .device = buffer->device,
                         .bytes = buffer->size,
                         .stack = misuse->launch.stack,
                         .allocated_by = buffer->allocated_by,
                         .freed_by = buffer->freed_by,
                         .name = misuse->launch.name,
                         .facts = {[FACT_ADDRESS] = buffer->address,
                                   [FACT_ARGUMENT] = buffer->argument,
                                   [FACT_COUNT] = misuse->count,
                                   [FACT_IS_SURE] = misuse->is_sure,
                                   [FACT_IS_TENSOR] = buffer->is_tensor,
                                   [FACT_IN_STRUCT] = buffer->role == ROLE_MEMBER},
                     });
    }
    vector_each (early, &ledger->registrations.early_frees) {
        findings_add(report, ledger,
                     (struct finding){
                         .kind = FINDING_USE_AFTER_FREE,
                         .device = early->device,
                         .bytes = early->size,
                         .stack = early->freed_by,
                         .allocated_by = early->allocated_by,
                         .freed_by = early->freed_by,
                         .facts = {[FACT_ADDRESS] = early->address,
                                   [FACT_COUNT] = early->count,
                                   [FACT_IS_SURE] = true,
                                   [FACT_WAS_LENT] = true},
                     });
    }
}

static void add_site(struct buffer *out, const struct report *report, const char *lead,
                     uint32_t stack)
{
    if (!stack)
        return;
    buffer_add_text(out, lead);
    finding_write_site(out, report, stack, 0);
}

void use_after_free_explain(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    const char *name = catalog_name(report->catalog, finding->name);
    const uint64_t *facts = finding->facts;

    finding_write_site(out, report, finding->stack, finding->owner);
    if (facts[FACT_WAS_LENT])
        buffer_format(
            out, " freed a buffer of %s (0x%" PRIx64 ") while it was registered with the device",
            format_size(finding->bytes).text, facts[FACT_ADDRESS]);
    else
        buffer_format(out, " launched %.120s with a freed %s of %s (0x%" PRIx64 ", %s %" PRIu64 ")",
                      name ? name : "a kernel", facts[FACT_IS_TENSOR] ? "tensor" : "buffer",
                      format_size(finding->bytes).text, facts[FACT_ADDRESS],
                      facts[FACT_IN_STRUCT] ? "inside argument" : "argument",
                      facts[FACT_ARGUMENT] + 1);
    if (facts[FACT_COUNT] > 1)
        buffer_format(out, ", %s times", format_count(facts[FACT_COUNT]).text);
    add_site(out, report, "; allocated by ", finding->allocated_by);
    add_site(out, report, "; freed by ", facts[FACT_WAS_LENT] ? 0 : finding->freed_by);
    if (!facts[FACT_IS_SURE])
        buffer_add_text(out,
                        "; a fault followed, though the kernel may not have used this address");
}

void device_error_find(struct report *report, const struct ledger *ledger)
{
    vector_each (fault, &ledger->flight.faults) {
        findings_add(report, ledger,
                     (struct finding){.kind = FINDING_DEVICE_ERROR,
                                      .device = fault->device,
                                      .stack = fault->stack,
                                      .name = fault->description,
                                      .facts = {[FACT_RECORDER_WAS_ON] = ledger->flight.kept}});
    }
}

void device_error_explain(struct buffer *out, const struct report *report,
                          const struct finding *finding)
{
    const char *description = catalog_name(report->catalog, finding->name);

    finding_write_device(out, report, finding);
    buffer_format(out, " faulted: %s", description ? description : "a call failed");
    add_site(out, report, " in ", finding->stack);
    buffer_add_text(out, "; the cause may be any kernel since the last wait: ");
    buffer_add_text(out, finding->facts[FACT_RECORDER_WAS_ON]
                             ? "see the last launches"
                             : "run with MEMTRACK_KERNELS=100 to see them and their buffers");
}
