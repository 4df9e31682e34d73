/* What the wrappers tell the ledger. Events have one size; anything longer, such as a name, is
 * put in the catalog first and the event carries its id. */
#ifndef TRACKER_EVENTS_EVENT_H
#define TRACKER_EVENTS_EVENT_H

#include <stdint.h>

/* Traces store the numbers in this file, so none may ever change. */
enum event_type {
    EVENT_LOST = 0,       /* a slot of the ring that its producer never filled */
    EVENT_NOTE = 1,       /* name: something that could not be seen */
    EVENT_DEVICE = 2,     /* device, index, size (capacity), backend, name, uuid */
    EVENT_CONTEXT = 3,    /* device: a context was created on it */
    EVENT_ALLOC = 4,      /* device, space, address, size, kind, parent */
    EVENT_FAILED = 5,     /* device, size, kind: an allocation was refused */
    EVENT_FREE = 6,       /* space, address, lag: drops one reference */
    EVENT_RETAIN = 7,     /* space, address: adds one reference */
    EVENT_MAP = 8,        /* space, address, size, handle */
    EVENT_UNMAP = 9,      /* space, address, size, lag: every mapping in the range */
    EVENT_POOL_SIZE = 10, /* device, kind, parent, size: what the pool holds now */
    EVENT_POOL_END = 11,  /* parent: the pool goes with its last block */
    /* parent, lag: every block that is not a pool's and has this parent goes */
    EVENT_GROUP_END = 12,
    EVENT_DEFERRED = 13, /* device: a call that takes effect later, as uncounted events */
    EVENT_USED = 14,     /* device, size, lag: a sample of what the driver says is taken */
    EVENT_TENSOR = 15, /* device, space, address, size: a block of an allocator, not of a vendor */
    EVENT_TENSOR_FREE = 16, /* device, space, address */
    EVENT_STEP = 17,        /* size: how many steps ended */
    EVENT_RESET_PEAK = 18,  /* device */
    EVENT_BAD_FREE = 19,    /* device, space, address, stack: the vendor refused the address */
    EVENT_GAVE_UP = 20,     /* device, size, stack: a framework's allocator raised its error */
    /* size: how many the launch log keeps */
    EVENT_KEEP_LAUNCHES = 21,
    EVENT_ARGUMENT = 22, /* parent (a thread), address, size, scope (its index), space (its role) */
    /* parent (a thread), device, stack, name, handle (stream), space (its form) */
    EVENT_LAUNCH = 23,
    EVENT_FAULT = 24, /* device, stack, name, size: 1 if a bad address could be the cause */
    /* device, handle (stream), size: 1 for every stream. The launches ended well. */
    EVENT_WAITED = 25,
    EVENT_PLACE = 26,        /* see tracker/analysis/topics/cache.h */
    EVENT_CAUSE = 27,        /* see tracker/analysis/topics/overhead.h */
    EVENT_REGISTRATION = 28, /* see tracker/ledger/registrations.h */
    /* space, address, handle, size: `address` becomes a name, with one reference, that keeps a
     * handle alive. With a size, `handle` is the start of a range, and it keeps those mapped there.
     */
    EVENT_HOLD = 29,
    /* device, stack, name (of the function), space (an activity), parent (a number for what it was
     * done to), total: a call that is no counted request ran out of memory */
    EVENT_NO_ROOM = 30,
    /* With an activity in `space`, and `parent`: such a call has succeeded. Else device, size,
     * stack: a request of the streak in `address` has. With neither: since the last such request, a
     * kernel was launched and waited for.
     *
     * A streak is one thread's refusals and its next few requests. FAILED, GAVE_UP and NO_ROOM have
     * its number in `address`, or 0 if no smaller try can make them good. */
    EVENT_RETRIED = 31,
    EVENT_TYPES = 32
};

/* What a call that ran out of memory was for. */
enum activity {
    ACTIVITY_REQUEST = 0,
    ACTIVITY_OTHER = 1,
    ACTIVITY_CONTEXT = 2,
    ACTIVITY_MODULE = 3,
    ACTIVITY_KERNEL = 4,
    ACTIVITY_LAUNCH = 5,
    ACTIVITY_GRAPH = 6,
    ACTIVITY_GRAPH_LAUNCH = 7,
    ACTIVITY_POOL = 8,
    ACTIVITY_MAP = 9,
    ACTIVITIES = 10
};

/* What takes device memory of a size that only samples show. */
enum cause {
    CAUSE_OTHER = 0,
    CAUSE_CONTEXT = 1,
    CAUSE_MODULE = 2,
    CAUSE_LIBRARY = 3,
    CAUSE_KERNEL = 4, /* it has no handle, and ends with its module or library */
    CAUSE_GRAPH = 5,
    CAUSES = 6
};

enum place_bits {
    PLACE_KNOWN = 1 << 0,    /* the stream is */
    PLACE_CAPTURED = 1 << 1, /* into a graph, which has a pool of its own */
    PLACE_SMALL = 1 << 2,    /* small requests and large ones never share a segment */
};

enum registration_step {
    REGISTRATION_PREPARED = 0, /* the block was made in order to be registered */
    REGISTRATION_REFUSED = 1,
    REGISTRATION_GRANTED = 2,
    /* The block is not itself registered, but is of use only during the target's registration. */
    REGISTRATION_JOINED = 3,
    REGISTRATION_ENDED = 4 /* it has no address */
};

/* A hold on a range takes up to this many names, from its own. */
enum {
    HOLD_NAMES = 1 << 16
};

enum event_flag {
    FLAG_IN_POOL = 1 << 0,       /* alloc: the parent is a pool, not a group */
    FLAG_HANDLE = 1 << 1,        /* alloc, failed: physical memory that has to be mapped */
    FLAG_UNCOUNTED = 1 << 2,     /* alloc, free: its call was counted when it was deferred */
    FLAG_OUT_OF_MEMORY = 1 << 3, /* failed */
    FLAG_INEXACT = 1 << 4,       /* note: a total may be wrong */
    FLAG_FREES = 1 << 5,         /* deferred: a free, not an allocation */
    FLAG_DEVICE_WIDE = 1 << 6,   /* used: the figure is the whole device's, not this process's */
    /* tensor: from a framework's caching allocator, alloc: for
     * such an allocator, which will report the tensors in it. */
    FLAG_FRAMEWORK = 1 << 7,
    FLAG_TENSOR = 1 << 8,        /* alloc: the block is one tensor */
    FLAG_LIMIT = 1 << 10,        /* failed: for MEMTRACK_LIMIT, which is in `total` */
    FLAG_VENDOR_KNOWS = 1 << 11, /* bad free: the address is memory of some other sort */
    FLAG_TOTAL = 1 << 9, /* tensor, tensor free: `total` is the framework's own sum, as a check */
    FLAG_COLLECTED = 1 << 12, /* free, tensor free: by a garbage collector */
};

/* Who asked, in two bits of an allocation's flags. */
enum caller_kind {
    CALLER_PROGRAM = 0,
    CALLER_LIBRARY = 1,
    CALLER_FRAMEWORK = 2,
    CALLER_ALLOCATOR = 3
};
enum {
    CALLER_SHIFT = 14
};

#define MEMORY_KINDS(X)           \
    X(KIND_DEVICE, 0, "device")   \
    X(KIND_MANAGED, 1, "managed") \
    X(KIND_ARRAY, 2, "array")     \
    X(KIND_VMM, 3, "vmm")         \
    X(KIND_POOL, 4, "pool")       \
    X(KIND_GRAPH, 5, "graph")     \
    X(KIND_HBM, 6, "hbm")         \
    X(KIND_DDR, 7, "ddr")         \
    X(KIND_PEER, 8, "peer")       \
    X(KIND_L3, 9, "l3")

enum memory_kind {
#define X(constant, number, name) constant = (number),
    MEMORY_KINDS(X)
#undef X
    KIND_COUNT = 10
};

/* Pinned host memory is booked like a device, under this id. */
enum {
    DEVICE_PINNED = 0,
    MAX_DEVICES = 256
};
enum {
    INDEX_UNKNOWN = -1
};
/* Device pointers that are unique in the process. Mappings lie in it too. */
enum {
    SPACE_POINTERS = 0
};

struct event {
    uint64_t time; /* nanoseconds since the process started */
    union {
        uint64_t address;
        int64_t index;
    };
    uint64_t size;
    union {
        uint64_t handle;
        uint64_t total;       /* failed: what the driver says is taken of the device, or 0 */
        uint64_t vendor_time; /* alloc, free: microseconds */
    };
    union {
        uint32_t stack; /* of the call */
        uint32_t backend;
    };
    union {
        uint32_t scope;
        uint32_t name;
    };
    union {
        uint32_t parent;
        uint32_t uuid;
    };
    /* How many events were published while the call ran. The vendor may have handed the address
     * to another thread in that time, and such a block is not the one that the call freed. */
    uint32_t lag;
    uint16_t space; /* addresses are unique within a space; the backend numbers them */
    uint16_t flags;
    uint8_t type;
    uint8_t device;
    uint8_t kind;
    uint8_t marks; /* of a tensor or its free; only tracker/ledger/ knows what they mean */
};

#endif
