/* Chooses a device's moments for the page: as many as leave room to say what was live at each. */
#ifndef TOOLS_EXPORT_HTML_MOMENT_LIST_H
#define TOOLS_EXPORT_HTML_MOMENT_LIST_H

#include "tools/export/html/first_pass.h"

enum {
    FROM_LEDGER = NOW + 1,
    FROM_TIMELINE,
    AT_FAILURE /* the one that ended the job */
};
/* What the JSON takes at most, for sizes under 100 GB. */
enum {
    BAND_BYTES = 12,
    CHANGE_BYTES = 22,
    REMOVAL_BYTES = 10
};

struct chosen_moment {
    struct instant instant;
    unsigned source; /* one of the above, or a moment of the report */
};

struct moment_list {
    VECTOR(struct chosen_moment) moments;
    size_t room_for_sites;
};

void moment_list_choose(struct moment_list *list, struct first_pass *pass, struct loaded *loaded,
                        const struct report_device *device, size_t room);

#endif
