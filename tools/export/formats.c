#include "tools/export/formats.h"

/* In the order of --help. */
#define FORMATS(X) X(html) X(perfetto) X(pprof) X(pytorch) X(folded) X(csv)

#define DECLARE(name) extern const struct export_format name##_format;
FORMATS(DECLARE)

#define ADDRESS(name) &name##_format,
const struct export_format *const export_formats[] = {FORMATS(ADDRESS) NULL};
