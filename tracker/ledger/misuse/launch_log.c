#include "tracker/ledger/misuse/launch_log.h"

#include "tracker/ledger/store/address_index.h"

enum {
    MOST_PENDING = 64 * MOST_ARGUMENTS,
    MOST_MISUSES = 64
};

void flight_start(struct ledger *ledger, const struct event *event)
{
    if (ledger->flight.kept || !event->size)
        return;
    ledger->flight.kept = event->size < MOST_LAUNCHES ? event->size : MOST_LAUNCHES;
    for (uint32_t id = 1; id < ledger->blocks.count; id++) {
        if (block_at(ledger, id)->state)
            address_index_add(ledger, id);
    }
}

void flight_argument(struct ledger *ledger, const struct event *event)
{
    struct flight *flight = &ledger->flight;
    struct launch_buffer buffer = {.address = event->address,
                                   .bytes = event->size,
                                   .argument = event->scope,
                                   .role = (uint8_t)event->space};

    if (!flight->kept || event->space >= BUFFER_ROLES)
        return;
    address_index_resolve(ledger, &buffer, event->flags & FLAG_VENDOR_KNOWS);
    if (buffer.state == BUFFER_UNKNOWN &&
        (buffer.role == ROLE_PARAMETER || buffer.role == ROLE_MEMBER))
        return;
    /* They are left by threads that ended inside a launch. */
    if (flight->pending.count >= MOST_PENDING)
        flight->pending.count = 0;
    ledger->out_of_memory |=
        !vector_push(&flight->pending, (struct pending_buffer){buffer, event->parent});
}

static void add_misuse(struct ledger *ledger, struct misuse misuse)
{
    struct flight *flight = &ledger->flight;

    vector_each (known, &flight->misuses) {
        if (known->launch.name == misuse.launch.name &&
            known->launch.stack == misuse.launch.stack &&
            known->buffer.allocated_by == misuse.buffer.allocated_by) {
            known->count += misuse.is_sure && known->buffer.argument == misuse.buffer.argument;
            return;
        }
    }
    if (flight->misuses.count < MOST_MISUSES)
        ledger->out_of_memory |= !vector_push(&flight->misuses, misuse);
}

/* The end of one buffer is often the start of the next, and a kernel may take both ends. */
static bool may_end_another(const struct launch_buffer *freed, const struct launch_buffer *buffers,
                            size_t count)
{
    for (const struct launch_buffer *other = buffers; other < buffers + count; other++) {
        if (other->state == BUFFER_LIVE &&
            other->address - other->offset + other->size == freed->address)
            return true;
    }
    return false;
}

/* A smaller tensor may have taken the start of a freed one. */
static bool may_end_its_successor(const struct ledger *ledger, const struct launch_buffer *freed)
{
    struct launch_buffer before = {.address = freed->address - 1};

    if (freed->offset)
        address_index_resolve(ledger, &before, false);
    return freed->offset && before.state == BUFFER_LIVE;
}

static bool is_surely_used(const struct ledger *ledger, const struct launch_buffer *freed,
                           const struct launch_buffer *buffers, size_t count)
{
    const struct device *device = ledger->devices[freed->device];

    if (freed->role == ROLE_MEMBER || ledger->flight.address_index.devices_share_addresses ||
        (freed->is_tensor && device && device->tensors_disagree))
        return false;
    return freed->role == ROLE_PARAMETER
               ? !may_end_another(freed, buffers, count) && !may_end_its_successor(ledger, freed)
               : freed->bytes;
}

/* Its buffers start at `first` in the record. */
static void judge(struct ledger *ledger, const struct launch *launch, size_t first, bool faulted)
{
    const struct launch_buffer *all = ledger->flight.record.buffers.items;

    for (size_t i = first; launch->form != LAUNCH_CAPTURED && i < first + launch->buffer_count;
         i++) {
        if (all[i].state == BUFFER_FREED &&
            (faulted || is_surely_used(ledger, &all[i], all + first, launch->buffer_count)))
            add_misuse(ledger, (struct misuse){*launch, all[i], 1, !faulted});
    }
}

/* Moves a thread's pending buffers into the record, `most` of them at most, and counts those. */
static uint32_t take_pending(struct flight *flight, uint32_t thread, uint32_t most)
{
    size_t left = 0;
    uint32_t taken = 0;

    vector_each (pending, &flight->pending) {
        if (pending->thread != thread)
            flight->pending.items[left++] = *pending;
        else if (taken < most)
            taken += vector_push(&flight->record.buffers, pending->buffer);
    }
    flight->pending.count = left;
    return taken;
}

void flight_launch(struct ledger *ledger, const struct event *event)
{
    struct flight *flight = &ledger->flight;
    struct launch_record *record = &flight->record;
    size_t first = record->buffers.count;
    bool keeps = flight->kept && event->space < LAUNCH_REFUSED &&
                 vector_reserve(&record->launches, record->launches.count + 1);
    struct launch launch = {
        .time = ledger->time,
        .step = ledger->steps,
        .stream = event->handle,
        .name = event->name,
        .stack = event->stack,
        .buffer_count = take_pending(flight, event->parent, keeps ? MOST_ARGUMENTS : 0),
        .form = (uint8_t)event->space,
        .device = event->device,
    };

    if (!keeps)
        return;
    record->launches.items[record->launches.count++] = launch;
    judge(ledger, &launch, first, false);
    /* In batches, so that a launch costs a constant time. */
    if (record->launches.count >= 2 * flight->kept ||
        record->buffers.count >= (size_t)2 * MOST_RECORDED_BUFFERS)
        launch_record_trim(record, flight->kept);
}

void flight_waited(struct ledger *ledger, const struct event *event)
{
    struct launch_record *record = &ledger->flight.record;

    /* Another thread may have launched while the wait ran. */
    for (size_t i = record->launches.count; !event->lag && i-- > 0;) {
        struct launch *launch = &record->launches.items[i];

        if (launch->device != event->device || (!event->size && launch->stream != event->handle))
            continue;
        if (launch->ended_well && !event->size)
            break;
        launch->ended_well = true;
    }
}

void flight_fault(struct ledger *ledger, const struct event *event)
{
    struct flight *flight = &ledger->flight;
    struct fault fault = {event->stack, event->name, event->device};
    size_t first = 0;

    vector_each (known, &flight->faults) {
        if (known->device == event->device)
            return;
    }
    launch_record_trim(&flight->record, flight->kept);
    vector_each (launch, &flight->record.launches) {
        if (event->size && !launch->ended_well &&
            (!launch->device || !event->device || launch->device == event->device))
            judge(ledger, launch, first, true);
        first += launch->buffer_count;
    }
    ledger->out_of_memory |= !vector_push(&flight->faults, fault);
}

void flight_free(struct flight *flight)
{
    launch_record_free(&flight->record);
    address_index_free(&flight->address_index);
    vector_free(&flight->pending);
    vector_free(&flight->misuses);
    vector_free(&flight->faults);
}
