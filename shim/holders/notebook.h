/* IPython keeps what a cell showed under many names: `_`, `_7`, `_oh`, and some inside its shell.
 * A search counts only `Out[7]`, so that it does not seem to be shared with the others. */
#ifndef SHIM_HOLDERS_NOTEBOOK_H
#define SHIM_HOLDERS_NOTEBOOK_H

#include "shim/holders/python/objects.h"

/* All NULL outside IPython. */
struct notebook {
    const char *outputs;       /* the dictionary `Out` */
    const char *namespaces[2]; /* which have such names among others */
    const char *keepers[2];    /* objects whose attributes are all such names */
};

struct notebook notebook_of(const char *namespace);
/* Whether it is IPython's other name for `Out`, or for something in it. */
bool notebook_is_alias(const char *outputs, struct named_object named);

#endif
