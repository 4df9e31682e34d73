#include "tracker/render/verdict.h"

const struct finding *verdict_of(const struct report *report)
{
    vector_each (finding, &report->findings) {
        if (finding->kind == FINDING_OOM)
            return finding;
    }
    return NULL;
}

void verdict_write(struct printer *printer, const struct report *report)
{
    (void)printer;
    (void)report;
}

bool verdict_covers(const struct report *report, const struct finding *finding)
{
    (void)report;
    (void)finding;
    return false;
}
