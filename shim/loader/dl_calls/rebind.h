/* An export tells its caller by the return address, which a plug-in's tail call does not leave.
 * That matters only where a process holds several copies of a vendor's library; there, a plug-in's
 * references are pointed straight at the wrappers for its own copy. */
#ifndef SHIM_LOADER_DL_CALLS_REBIND_H
#define SHIM_LOADER_DL_CALLS_REBIND_H

/* For a handle from dlopen, before the host gets any function out of it. */
void rebind_plugin(void *handle);

#endif
