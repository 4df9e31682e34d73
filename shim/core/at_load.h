/* Keeps the start and the end of a process that uses no device cheap. */
#ifndef SHIM_CORE_AT_LOAD_H
#define SHIM_CORE_AT_LOAD_H

/* For a small variable that every process touches as it starts or ends. It then lies on a page that
 * the loader has written already, and costs no page fault. */
#define AT_LOAD __attribute__((section(".data")))

#endif
