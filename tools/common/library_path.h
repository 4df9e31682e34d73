/* Finds libmemtrack.so from where the command lies. */
#ifndef TOOLS_COMMON_LIBRARY_PATH_H
#define TOOLS_COMMON_LIBRARY_PATH_H

#define LIBRARY_NAME "libmemtrack.so"
#define LIBRARY_MISSING "cannot find " LIBRARY_NAME " beside the command or in ../lib"
/* The loader splits LD_PRELOAD at the first two and expands the third, and has no quoting. */
#define UNFIT_FOR_PRELOAD " :$"

/* The absolute path of the library that belongs with this command, or NULL. */
const char *library_path(void);

#endif
