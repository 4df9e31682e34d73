/* The list of exported formats. */
#ifndef TOOLS_EXPORT_FORMATS_H
#define TOOLS_EXPORT_FORMATS_H

#include "tools/export/export.h"

/* Ends with NULL. */
extern const struct export_format *const export_formats[];

#endif
