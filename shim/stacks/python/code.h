/* Reads a code object that the calling thread is running, which keeps it alive. */
#ifndef SHIM_STACKS_PYTHON_CODE_H
#define SHIM_STACKS_PYTHON_CODE_H

#include "shim/stacks/python/interpreter.h"

/* Tells code objects apart, even two that had the same address one after the other. */
uint64_t python_fingerprint(const struct interpreter *python, const char *code);
int python_lines_below_start(const struct interpreter *python, const char *code, intptr_t position);
bool python_code_mentions(const struct interpreter *python, const char *code, const char *word);

#endif
