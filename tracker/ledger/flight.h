/* The ledger's part of the flight recorder. A thread sends a launch as one event for each word that
 * may be a pointer, and then one for the launch itself. */
#ifndef TRACKER_LEDGER_FLIGHT_H
#define TRACKER_LEDGER_FLIGHT_H

#include "tracker/events/event.h"
#include "tracker/events/launch.h"
#include "tracker/ledger/address_index.h"

struct pending_buffer {
    struct launch_buffer buffer;
    uint32_t thread;
};

/* A freed buffer in a launch. Those with the same kernel and the same two stacks are one. */
struct misuse {
    struct launch launch;
    struct launch_buffer buffer;
    uint64_t count;
    bool is_sure; /* else it is only known that a fault followed */
};

/* The first on its device. */
struct fault {
    uint32_t stack, description;
    uint8_t device;
};

struct flight {
    uint64_t kept;         /* how many launches; 0 while the recorder is off */
    uint32_t acting_stack; /* of the event that is being applied */
    struct launch_record record;
    struct address_index address_index;
    VECTOR(struct pending_buffer) pending;
    VECTOR(struct misuse) misuses;
    VECTOR(struct fault) faults;
};

void flight_start(struct ledger *ledger, const struct event *event);
void flight_argument(struct ledger *ledger, const struct event *event);
void flight_launch(struct ledger *ledger, const struct event *event);
void flight_waited(struct ledger *ledger, const struct event *event);
void flight_fault(struct ledger *ledger, const struct event *event);
void flight_free(struct flight *flight);

#endif
