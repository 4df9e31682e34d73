/* What the wrappers tell the ledger. Events have one size; anything longer, such as a name, is
 * put in the catalog first and the event carries its id. */
#ifndef TRACKER_EVENTS_EVENT_H
#define TRACKER_EVENTS_EVENT_H

#include <stddef.h>
#include <stdint.h>

/* Each type lists the fields of struct event that it has, besides `time`, `flags` and `lag`. The
 * others are 0. Traces store the numbers in this file, so none may ever change. */
enum event_type {
    EVENT_LOST = 0,    /* a slot of the ring that its producer never filled */
    EVENT_NOTE = 1,    /* name: something that could not be seen */
    EVENT_DEVICE = 2,  /* device, index, capacity, backend, name, uuid */
    EVENT_CONTEXT = 3, /* device, group, stack: a context was created on it */
    /* device, space, address, size, kind, pool or group, stack, scope or pinned_for, vendor_time,
     * marks */
    EVENT_ALLOC = 4,
    /* device, size, kind, streak, total or limit, stack: an allocation was refused */
    EVENT_FAILED = 5,
    /* space, address, stack, vendor_time, collection, marks: drops one reference */
    EVENT_FREE = 6,
    EVENT_RETAIN = 7,     /* space, address: adds one reference */
    EVENT_MAP = 8,        /* space, address, size, handle */
    EVENT_UNMAP = 9,      /* space, address, size: every mapping in the range */
    EVENT_POOL_SIZE = 10, /* device, kind, pool, size: what the pool holds now */
    EVENT_POOL_END = 11,  /* pool: it goes with its last block */
    EVENT_GROUP_END = 12, /* group: its blocks go */
    EVENT_DEFERRED = 13,  /* device: a call that takes effect later, as uncounted events */
    /* device, size, call_was_running, others or earlier_overhead: a sample of what the driver says
     * is taken */
    EVENT_USED = 14,
    /* device, space, address, size, total or block_space, stack, scope, padding, marks: a block of
     * an allocator, not of a vendor */
    EVENT_TENSOR = 15,
    EVENT_TENSOR_FREE = 16, /* device, space, address, total, stack, collection, marks */
    EVENT_STEP = 17,        /* steps */
    EVENT_RESET_PEAK = 18,  /* device */
    EVENT_BAD_FREE = 19,    /* device, space, address, stack: the vendor refused the address */
    /* device, size, streak, stack, marks: a framework's allocator raised its error. With
     * FLAG_OF_POOL it has cap_in_mebibytes, and the pool's own limit or 0. */
    EVENT_GAVE_UP = 20,
    EVENT_KEEP_LAUNCHES = 21, /* launches_kept */
    EVENT_ARGUMENT = 22, /* thread, address, size, argument, role: of the thread's next launch */
    EVENT_LAUNCH = 23,   /* thread, device, stream, name, form, stack */
    EVENT_FAULT = 24,    /* device, name, may_be_address, stack */
    EVENT_WAITED = 25,   /* device, stream or all_streams: the launches ended well */
    /* device, address, size, stream, capture, place_bits, settings: whom a part of a framework's
     * cache serves. It follows the first tensor of a new segment, with that tensor's address and
     * size, and it comes with address 0 before an EVENT_GAVE_UP, for that request. */
    EVENT_PLACE = 26,
    /* device, cause, object, group, stack: it was made, and will end with the group. With
     * FLAG_FREES it has ended, and has only cause and object. A context is made by an EVENT_CONTEXT
     * with a group, which is its object. */
    EVENT_CAUSE = 27,
    EVENT_REGISTRATION = 28, /* registration_step, space, address, target, stack */
    /* space, address, handle: `address` becomes a name, with one reference, that keeps a handle
     * alive. With range_start and size in place of the handle, it keeps those mapped there. */
    EVENT_HOLD = 29,
    /* device, activity, subject, name (of the function), streak, total, stack: a call that is no
     * counted request ran out of memory */
    EVENT_NO_ROOM = 30,
    /* device, activity, subject: such a call has succeeded. Or device, streak, size, kind, stack: a
     * request of the streak has. With neither: since the last such request, a kernel was launched
     * and waited for. */
    EVENT_RETRIED = 31,
    /* device, launches: a thread has launched about so many more kernels. It says so ever more
     * rarely after each block that it asks for, since only a rough count is needed. With a stack,
     * it is one call of a compiled function, whose results will have that stack. */
    EVENT_LAUNCHED = 32,
    /* reason: a search of the job's objects begins. The next three types tell what it found, and no
     * other search runs meanwhile. */
    EVENT_SEARCH = 33,
    /* device, via, and the names path, function, shared_with, largest_path and shape: it holds the
     * tensors of the EVENT_HELD that follow. Those before the first have no holder, as with
     * VIA_NATIVE. */
    EVENT_HOLDER = 34,
    EVENT_HELD = 35,     /* device, space, address, shown_role */
    EVENT_SEARCHED = 36, /* objects */
    /* space, address, size: all the blocks of this one's pool take only `size`. It stands for
     * several that are not known singly, and gives up the difference. */
    EVENT_SHRINK = 37,
    EVENT_TYPES = 38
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
    FLAG_IN_POOL = 1 << 0,   /* alloc: it has a pool, not a group */
    FLAG_HANDLE = 1 << 1,    /* alloc, failed: physical memory that has to be mapped */
    FLAG_UNCOUNTED = 1 << 2, /* alloc, free: its call was counted when it was deferred */
    FLAG_EARLIER = 1 << 2,   /* used: it stands for earlier samples, and `size` is their peak */
    /* tensor, tensor free, failed, gave up: of a hooked pool that is not PyTorch's cache */
    FLAG_OF_POOL = 1 << 2,
    FLAG_OUT_OF_MEMORY = 1 << 3, /* failed, no room */
    FLAG_COPIED = 1 << 3,        /* tensor, alloc: from the host, or from another type */
    FLAG_INEXACT = 1 << 4,       /* note: a total may be wrong */
    FLAG_CUT_SHORT = 1 << 4,     /* searched: it met its limit */
    FLAG_NO_GRAPHS = 1 << 5,     /* searched: a backward pass was running */
    FLAG_IDLE_RECORD = 1 << 4,   /* holder: a dictionary whose tensors show no sign of use */
    FLAG_ALIKE = 1 << 5,         /* holder: its tensors have one size */
    FLAG_VIEW = 1 << 6,          /* holder: its largest tensor is a small part of its block */
    FLAG_REST = 1 << 7,          /* holder: all that are too small for rows of their own */
    /* tensor free: another stream still uses the block. The same free comes again without this
     * flag once it does not. Only PyTorch's snapshots tell that. */
    FLAG_PENDING = 1 << 4,
    FLAG_NOT_SAVED = 1 << 4,    /* held: no graph has it */
    FLAG_CONCATENATED = 1 << 4, /* tensor, alloc: it joins others, and not in a layer's hook */
    FLAG_KV_CACHE = 1 << 5,     /* tensor, alloc: a layer's cache made it, perhaps in a graph */
    FLAG_FREES = 1 << 5,        /* deferred, cause: an end, not a beginning */
    FLAG_WITHDRAWS = 1 << 5,    /* used: the samples so far were of another process */
    FLAG_SCRATCH = 1 << 6,      /* tensor, alloc: an optimizer's, and no part of its state */
    FLAG_DEVICE_WIDE = 1 << 6,  /* used: the figure is the whole device's, not this process's */
    /* tensor: from a framework's caching allocator; alloc: for such an allocator, which will report
     * the tensors in it; device: its allocator is sure to */
    FLAG_FRAMEWORK = 1 << 7,
    FLAG_TENSOR = 1 << 8,   /* alloc: the block is one tensor */
    FLAG_TOTAL = 1 << 9,    /* tensor, tensor free: it has a total */
    FLAG_ROOM = 1 << 9,     /* failed: its total is what is free, as a PyTorch snapshot gives it */
    FLAG_SEGMENT = 1 << 9,  /* alloc: for a pool whose tensors will have FLAG_OF_POOL */
    FLAG_LIMIT = 1 << 10,   /* failed: for MEMTRACK_LIMIT, so it has a limit and no total */
    FLAG_ADOPTED = 1 << 10, /* alloc, tensor: it was there when tracking began */
    FLAG_VENDOR_KNOWS =
        1 << 11,                /* bad free, argument: the vendor says that there is memory at it */
    FLAG_LOADED = 1 << 11,      /* tensor, alloc: read from a file, outside any model's set-up */
    FLAG_COLLECTED = 1 << 12,   /* free, tensor free: by a garbage collector */
    FLAG_INTERLEAVED = 1 << 13, /* tensor, alloc: another thread made one between its layers' */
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
enum {
    SPACE_POINTERS = 0,          /* device pointers that are unique in the process, and mappings */
    SPACE_OF_POOL_TENSORS = 1024 /* plus a device's id, for those with FLAG_OF_POOL */
};

/* Each union is one slot of a trace, and its first member is the slot's name there. All members of
 * a slot have its width, so that setting any one leaves no byte undefined. */
struct event {
    uint64_t time; /* nanoseconds since the process started */
    union {
        uint64_t address;
        int64_t index; /* of a device, as its vendor counts them */
        /* Numbers one thread's refusals and its next few requests; 0 if no smaller try can cancel
         * them. */
        uint64_t streak;
        uint64_t object;           /* the vendor's handle of a module, a graph or the like */
        uint64_t earlier_overhead; /* with FLAG_EARLIER: the last, less its rounding, or 0 */
        uint64_t shared_with;
        uint64_t others; /* what other processes hold, plus one; 0 if unknown */
    };
    union {
        uint64_t size;
        uint64_t capacity;
        uint64_t steps; /* how many ended */
        uint64_t launches, launches_kept;
        uint64_t may_be_address;    /* 1 if a bad address could be the cause */
        uint64_t all_streams;       /* 1 for a wait for the whole device */
        uint64_t registration_step; /* enum registration_step */
        uint64_t reason;            /* enum search_reason, of holders.h */
        uint64_t largest_path, objects;
    };
    union {
        uint64_t handle; /* of physical memory: the `address` of its allocation */
        uint64_t range_start;
        /* Of a failure: what the driver says is taken of the device, or 0. Of a tensor: the
         * framework's own sum, as a check. */
        uint64_t total;
        uint64_t limit;
        uint64_t vendor_time; /* microseconds */
        uint64_t stream;
        uint64_t shape;
        uint64_t target;           /* what a block is registered with, such as a stream, or 0 */
        uint64_t block_space;      /* the `space` of its device's blocks */
        uint64_t call_was_running; /* 1 if the figure may hold a block that the ledger does not */
    };
    union {
        uint32_t stack;    /* of the call */
        uint32_t backend;  /* a name */
        uint32_t settings; /* a name: the allocator's, as in PYTORCH_CUDA_ALLOC_CONF */
    };
    union {
        uint32_t scope;
        uint32_t name, path;
        uint32_t shown_role; /* enum role, or ROLE_UNKNOWN if the objects do not show it */
        uint32_t pinned_for; /* the device that pinned memory is tied to, or 0 */
        uint32_t argument;   /* counted from 0 */
        uint32_t place_bits; /* enum place_bits */
    };
    union {
        uint32_t parent; /* an allocation's pool or group, as FLAG_IN_POOL says */
        uint32_t pool;
        uint32_t group;   /* of what ends together, as with a context; 0 for none */
        uint32_t uuid;    /* a name */
        uint32_t padding; /* what a block has beyond the bytes requested, plus one; 0 if unknown */
        uint32_t thread;
        uint32_t cap_in_mebibytes; /* by MEMTRACK_LIMIT, or 0 */
        uint32_t function;
        uint32_t capture;    /* the id of a graph's, or 0 */
        uint32_t subject;    /* a number for what an activity was done to */
        uint32_t collection; /* with FLAG_COLLECTED: its number */
    };
    /* How many events were published while the call ran. The vendor may have handed the address
     * to another thread in that time, and such a block is not the one that the call freed. */
    uint32_t lag;
    union {
        uint16_t space;    /* addresses are unique within a space; the backend numbers them */
        uint16_t activity; /* enum activity */
        uint16_t cause;    /* enum cause */
        uint16_t role;     /* enum buffer_role, of launch.h */
        uint16_t form;     /* enum launch_form, of launch.h */
        uint16_t via;      /* enum via, of holders.h */
    };
    uint16_t flags; /* enum event_flag, and enum caller_kind */
    uint8_t type;   /* enum event_type */
    uint8_t device;
    uint8_t kind;  /* enum memory_kind */
    uint8_t marks; /* see marks.h */
};

#define EVENT_SLOT_AT(slot, offset) \
    _Static_assert(offsetof(struct event, slot) == (offset), "a slot has changed its width")
EVENT_SLOT_AT(address, 8);
EVENT_SLOT_AT(size, 16);
EVENT_SLOT_AT(handle, 24);
EVENT_SLOT_AT(stack, 32);
EVENT_SLOT_AT(scope, 36);
EVENT_SLOT_AT(parent, 40);
EVENT_SLOT_AT(lag, 44);
EVENT_SLOT_AT(space, 48);
EVENT_SLOT_AT(flags, 50);
#undef EVENT_SLOT_AT
_Static_assert(sizeof(struct event) == 56, "the codec compares bytes, so there is no padding");

#endif
