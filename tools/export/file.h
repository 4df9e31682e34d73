/* Writes an export to a stream, or to a file that is replaced only once the new one is whole. */
#ifndef TOOLS_EXPORT_FILE_H
#define TOOLS_EXPORT_FILE_H

#include "tools/export/export.h"

/* The path "-" is standard output. It sets the request's `out`. False once it has said why. */
bool export_to_file(const char *path, const struct export_format *format,
                    struct export_request *request);

#endif
