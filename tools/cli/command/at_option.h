/* The value of --at, which several commands take. */
#ifndef TOOLS_CLI_COMMAND_AT_OPTION_H
#define TOOLS_CLI_COMMAND_AT_OPTION_H

#include "tools/cli/command/command.h"
#include "tools/common/load.h"

/* False once it has said what is wrong with it. */
bool when_parse(struct when *when, const char *text, const struct arguments *arguments);

#endif
