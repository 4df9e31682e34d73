/* The environment that `memtrack run` gives its job. */
#ifndef TOOLS_CLI_RUN_ENVIRONMENT_H
#define TOOLS_CLI_RUN_ENVIRONMENT_H

#include "tracker/settings.h"

/* Starts as all zeros. A path is absolute, or empty when there is no such thing. */
struct environment {
    struct settings settings; /* as the user gave them */
    struct buffer traces;     /* the folder */
    struct buffer report;     /* the merged report's file */
    struct buffer temporary;  /* our private folder */
    bool keeps_temporary;     /* a process still writes its trace there */
};

void environment_set(const char *setting, const char *value);
/* Reads the settings from our environment, and changes it into the job's. False, with a message,
 * if that cannot be done. */
bool environment_prepare(struct environment *environment);
/* Also removes the private folder, unless it is to be kept. */
void environment_free(struct environment *environment);

#endif
