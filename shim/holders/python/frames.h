/* Reads the variables of frames and closures. `f_locals` would copy them, and so keep them alive.
 */
#ifndef SHIM_HOLDERS_PYTHON_FRAMES_H
#define SHIM_HOLDERS_PYTHON_FRAMES_H

#include "shim/holders/python/objects.h"

/* The threads of the caller's interpreter: the one after `thread`, or the first for NULL. */
const char *threads_next(const char *thread);
/* The innermost one, and its callers. NULL past the outermost. */
const char *frame_of_thread(const char *thread);
const char *frame_caller(const char *frame);
/* These may give NULL, if it has ended. */
const char *frame_of_object(const char *frame_object);
const char *frame_of_generator(const char *generator);

const char *frame_code(const char *frame);
/* How many variables those are, but for `**kwargs`. */
int32_t code_parameters(const char *code);
/* Each gives the variables' own contents: a cell, where a closure shares one. Parameters come
 * first. */
bool frame_visit_variables(const char *frame, name_visitor *visit, void *argument);
bool function_visit_closure(const char *function, name_visitor *visit, void *argument);

#endif
