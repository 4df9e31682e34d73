/* Tells of running out of memory without waiting for the end: such jobs often hang until killed. */
#ifndef SHIM_OUTPUT_ALERT_H
#define SHIM_OUTPUT_ALERT_H

/* For a framework's error that is on its way to the script. */
void alert_now(void);
/* For one that a retry may yet cancel: it is told after half a second with no smaller try. */
void alert_soon(void);
/* At a fatal signal, a failure that still waits for its retry will get none. */
void alert_before_death(void);
/* Where only alerts are printed, the last one must not be of a failure that the job got past. */
void alert_at_exit(void);

#endif
