#ifndef SHIM_EXEC_H
#define SHIM_EXEC_H

/* Finds libc's exec functions, which a child of vfork could not do safely. */
void exec_prepare(void);

#endif
