/* Keeps the start and the end of a process that uses no device cheap. */
#ifndef SHIM_CORE_AT_LOAD_H
#define SHIM_CORE_AT_LOAD_H

/* For a small variable that every process touches as it starts or ends. It then lies on a page that
 * the loader has written already, and costs no page fault. Most of the other faults at
 * start are for relocations, which could be packed only from glibc 2.36. */
#define AT_LOAD __attribute__((section(".data")))

#endif
