/* In the first process of `memtrack run`, and in no other, sends a receipt for each signal that the
 * host handles or waits for; see tracker/base/receipts.h. */
#ifndef SHIM_PROCESS_SIGNALS_RECEIPTS_H
#define SHIM_PROCESS_SIGNALS_RECEIPTS_H

#include <signal.h>
#include <stdbool.h>

/* False if the command is not this process's parent. */
bool receipts_start(void);
bool receipts_are_due(int number);
void receipts_send(const siginfo_t *info);

#endif
