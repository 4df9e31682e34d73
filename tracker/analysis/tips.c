#include "tracker/analysis/tips.h"

#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

enum {
    NEARLY_FULL = 90 /* hundredths */
};

static bool has_findings(const struct report *report, const struct report_device *device)
{
    vector_each (finding, &report->findings) {
        if (finding->backend == device->backend && finding->index == device->index)
            return true;
    }
    return false;
}

struct advice tip_write(struct buffer *out, const struct report *report,
                        const struct report_device *device)
{
    const struct framework_advice words = framework_advice_for(NULL);
    const struct role_sums sums = roles_at(device, AT_ALLOCATED_PEAK);
    const uint64_t *roles = sums.bytes;
    uint64_t peak = device->gauges[ALLOCATED].peak;
    uint64_t used = peak + known_or_zero(device->usage.overhead[AT_ALLOCATED_PEAK]);
    uint64_t batch = roles[ROLE_ACTIVATIONS] + roles[ROLE_TEMPORARIES];
    /* Below some size, the gradients and the optimizer's temporaries make the peak. */
    bool by_batch = batch > peak / 2 && batch / 2 >= 2 * roles[ROLE_WEIGHTS];
    bool by_optimizer = batch <= peak / 2 && roles[ROLE_OPTIMIZER] > peak / 4;

    /* A server fills its device with a cache on purpose. */
    if (!device->capacity || used < device->capacity / 100 * NEARLY_FULL || roles[ROLE_KV_CACHE] ||
        !(by_batch || by_optimizer) || has_findings(report, device))
        return (struct advice){0};
    buffer_format(out, "The job needs %u%% of the device. ", percentage(used, device->capacity));
    if (by_optimizer) {
        buffer_add_text(out, words.lighter_optimizer);
        return (struct advice){"lighter_optimizer", UNKNOWN};
    }
    buffer_format(out, "A batch half as large frees about %s.", format_size(batch / 2).text);
    return (struct advice){"smaller_batch", batch / 2};
}
