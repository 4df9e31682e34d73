/* Marks PyTorch's tensors with what the job was doing when they came and went. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_PHASES_H
#define SHIM_FRAMEWORKS_PYTORCH_PHASES_H

#include <stdbool.h>

#include "tracker/events/event.h"

/* For an event that has its stack. */
void phases_mark_birth(struct event *event);
/* 0 on a thread that has made no tensor. */
uint8_t phases_mark_death(void);
/* Whether this thread is running a node of a backward pass. */
bool phases_in_backward(void);

#endif
