/* A device id is as in events, or this. */
#ifndef SHIM_CORE_DEVICE_ID_H
#define SHIM_CORE_DEVICE_ID_H

enum {
    NO_DEVICE = -1
};

#endif
