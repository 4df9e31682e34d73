/* One process of the page's data: what its report says, its marks, and its devices. */
#ifndef TOOLS_EXPORT_HTML_PROCESS_H
#define TOOLS_EXPORT_HTML_PROCESS_H

#include "tools/export/html/sites.h"

struct html_process {
    const char *path;
    int32_t rank;
    uint64_t started, peak; /* of allocated, on any device */
    struct buffer text;     /* its JSON, or the cause of the failure */
    bool failed, ran_out;
};

/* It replaces the text of an earlier call. */
void html_write_process(struct html_process *process, struct html_quota quota, size_t room);

#endif
