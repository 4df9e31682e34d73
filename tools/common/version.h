/* The project's version. Whatever else needs it reads it from here. */
#ifndef TOOLS_COMMON_VERSION_H
#define TOOLS_COMMON_VERSION_H

#define MEMTRACK_VERSION "0.2.0"
#define VERSION_LINE "memtrack " MEMTRACK_VERSION

#endif
