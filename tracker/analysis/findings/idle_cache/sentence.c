#include "tracker/analysis/findings/descriptor.h"

const struct finding_descriptor idle_cache_descriptor = {.severity = SEVERITY_WARNING};
