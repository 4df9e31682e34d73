/* Other names for Python's files, such as `In[7]` for the temporary file of a notebook's cell. */
#ifndef SHIM_STACKS_PYTHON_FILE_NAMES_H
#define SHIM_STACKS_PYTHON_FILE_NAMES_H

#include "tracker/events/catalog.h"

/* Also for the frames that are known already. A later name replaces an earlier one. */
void file_names_set(const char *path, const char *name);
/* Adds a frame to the catalog, under its file's name. */
uint32_t file_names_add_frame(struct frame frame);

#endif
