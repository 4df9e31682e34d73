/* Lists the launches on freed buffers, and the frees of registered ones. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/use_after_free/use_after_free.h"

void use_after_free_find(struct report *report, const struct ledger *ledger)
{
    vector_each (misuse, &ledger->launch_log.misuses) {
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
                                   [FACT_WAS_REGISTERED] = true},
                     });
    }
}
