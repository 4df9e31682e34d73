/* The library's side of memtrack.h. */
#ifndef SHIM_API_API_H
#define SHIM_API_API_H

/* Steps are not events by themselves: those before the first event wait for it. */
void api_publish_steps(void);

#endif
