/* Which process this is, in words that are safe to post in public. */
#ifndef SHIM_CORE_IDENTITY_H
#define SHIM_CORE_IDENTITY_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

/* At load, since a host may later overwrite its arguments to rename itself. */
void identity_remember_command(int argc, char **argv);
/* Only on the host's own threads: on ours, getenv would race with every setenv of the host's. */
void identity_read_environment(void);
struct text_style identity_text_style(bool is_terminal);
void identity_describe(struct process *process, enum process_end end);

#endif
