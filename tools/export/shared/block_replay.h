/* Reads a trace a second time, to fill in the lifetimes of its history. */
#ifndef TOOLS_EXPORT_SHARED_BLOCK_REPLAY_H
#define TOOLS_EXPORT_SHARED_BLOCK_REPLAY_H

#include "tools/export/shared/block_history.h"

/* `also.see` may be NULL. False once it has said why. */
bool history_replay(struct history *history, const char *path, struct trace_watcher also);

#endif
