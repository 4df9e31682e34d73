/* Makes the last report, whichever way the process exits. */
#ifndef SHIM_PROCESS_EXIT_H
#define SHIM_PROCESS_EXIT_H

void exit_install_handlers(void);
/* Does nothing on any other thread. */
void exit_watch_main_thread(void);

#endif
