/* Logs kernel launches, and finds those that were given a freed buffer. A thread sends a launch as
 * one event for each word that may be a pointer, and then one for the launch itself. */
#ifndef TRACKER_LEDGER_MISUSE_LAUNCH_LOG_H
#define TRACKER_LEDGER_MISUSE_LAUNCH_LOG_H

#include "tracker/ledger/books/books.h"

void flight_start(struct ledger *ledger, const struct event *event);
void flight_argument(struct ledger *ledger, const struct event *event);
void flight_launch(struct ledger *ledger, const struct event *event);
void flight_waited(struct ledger *ledger, const struct event *event);
void flight_fault(struct ledger *ledger, const struct event *event);
void flight_free(struct flight *flight);

#endif
