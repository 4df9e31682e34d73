/* Runs the handlers that files have registered with shim/core/fork.h. */
#ifndef SHIM_PROCESS_FORK_H
#define SHIM_PROCESS_FORK_H

void fork_install_handlers(void);

#endif
