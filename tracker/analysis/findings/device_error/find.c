/* Lists the devices that faulted. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/device_error/device_error.h"

void device_error_find(struct report *report, const struct ledger *ledger)
{
    vector_each (fault, &ledger->launch_log.faults) {
        findings_add(report, ledger,
                     (struct finding){.kind = FINDING_DEVICE_ERROR,
                                      .device = fault->device,
                                      .stack = fault->stack,
                                      .name = fault->description,
                                      .facts = {[FACT_RECORDER_WAS_ON] = ledger->launch_log.kept}});
    }
}
