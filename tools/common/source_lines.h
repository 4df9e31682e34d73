/* File and line for native frames, from the debugging information on this machine. */
#ifndef TOOLS_COMMON_SOURCE_LINES_H
#define TOOLS_COMMON_SOURCE_LINES_H

#include "tracker/events/catalog.h"

enum additions {
    ADD_LINES, /* for JSON, which is otherwise as the process wrote it */
    ADD_LINES_AND_FUNCTIONS
};

/* Only from a binary with the recorded build id, and only if libdw is installed. Any thread. */
void source_lines_add(struct catalog *catalog, enum additions additions);

#endif
