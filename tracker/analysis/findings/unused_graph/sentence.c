#include "tracker/analysis/findings/descriptor.h"

const struct finding_descriptor unused_graph_descriptor = {.severity = SEVERITY_WARNING};
