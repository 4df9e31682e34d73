/* The thread that reports at a signal, fatal or not, and at intervals. */
#ifndef SHIM_PROCESS_TIMER_H
#define SHIM_PROCESS_TIMER_H

/* Does nothing unless a setting asks for it. */
void timer_start(void);
/* Asks for a report. Safe in a signal handler. */
void timer_wake(void);
void timer_stop(void);

#endif
