/* Texts that outlive the trace that they came from. Equal ones have one address. */
#ifndef TOOLS_COMMON_KEPT_TEXT_H
#define TOOLS_COMMON_KEPT_TEXT_H

/* A copy that lasts as long as the program, or NULL for NULL. Any thread. */
const char *text_keep(const char *text);

#endif
