/* Finds the word that a mistyped one was meant to be. */
#ifndef TOOLS_CLI_COMMAND_SUGGEST_H
#define TOOLS_CLI_COMMAND_SUGGEST_H

#include <stddef.h>

/* Starts with `typed` alone set. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

#endif
