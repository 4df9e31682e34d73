/* Our rare, deep work must not depend on how much stack a host's thread has left. */
#ifndef SHIM_CORE_OWN_STACK_H
#define SHIM_CORE_OWN_STACK_H

/* Calls `work` on this thread, in a signal guard and on a stack of our own. It must not unwind. */
void run_on_own_stack(void (*work)(void *argument), void *argument);

#endif
