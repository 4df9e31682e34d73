/* What the library does as it is loaded, in every process. It starts no thread and opens no file.
 */
#ifndef SHIM_PROCESS_LOAD_H
#define SHIM_PROCESS_LOAD_H

/* The work of process_prepare, which calls it once. */
void load_prepare(void);
/* All of it: in our constructor, or at a late start. */
void load_finish(void);

#endif
