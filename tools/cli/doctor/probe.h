/* Runs a check in a process of its own, since what it loads may hang or crash. */
#ifndef TOOLS_CLI_DOCTOR_PROBE_H
#define TOOLS_CLI_DOCTOR_PROBE_H

#include "tracker/base/buffer.h"

/* It prints what it finds, and returns whether that is all that was wanted. */
typedef bool probe_function(const char *argument);

/* `said` gets what the function printed, and why it did not finish if it did not. */
bool probe(probe_function *function, const char *argument, unsigned seconds, struct buffer *said);

/* The same for a function that starts a program: its exit status, or -1 if it did not exit. */
int probe_status(probe_function *function, const char *argument, unsigned seconds,
                 struct buffer *said);

enum {
    PROBE_QUICK = 5, /* seconds */
    PROBE_SLOW = 30  /* a driver may have to wake its devices, and Python may be on a network */
};

/* For a probe: the program that it starts gets this library, and none of the user's settings. */
bool probe_use_library(const char *library);

/* The argument of each is given after it. */
probe_function probe_preload;        /* our library's path */
probe_function probe_driver;         /* none */
probe_function probe_nvml;           /* a device's UUID, or "" */
probe_function probe_shared_library; /* its name */
probe_function probe_python;         /* none */
/* Takes our library's path, and prints a report that names PROBE_FUNCTION if it could read it. */
probe_function probe_python_stack;

#define PROBE_FUNCTION "doctor_allocates"
#define PROBE_NO_TORCH "no PyTorch"
/* Each device's line begins with this, and ends with its UUID. */
#define PROBE_DEVICE "cuda:"

#endif
