/* Logs kernel launches, and finds those that were given a freed buffer. A thread sends a launch as
 * one event for each word that may be a pointer, and then one for the launch itself. */
#ifndef TRACKER_LEDGER_MISUSE_LAUNCH_LOG_H
#define TRACKER_LEDGER_MISUSE_LAUNCH_LOG_H

#include "tracker/ledger/books/books.h"

void launch_log_start(struct ledger *ledger, const struct event *event);
void launch_log_argument(struct ledger *ledger, const struct event *event);
void launch_log_launch(struct ledger *ledger, const struct event *event);
void launch_log_waited(struct ledger *ledger, const struct event *event);
void launch_log_fault(struct ledger *ledger, const struct event *event);
void launch_log_free(struct launch_log *log);

#endif
