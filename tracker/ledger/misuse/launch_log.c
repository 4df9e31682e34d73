#include "tracker/ledger/misuse/launch_log.h"

#include "tracker/ledger/store/address_index.h"

enum {
    MOST_PENDING = 64 * MOST_ARGUMENTS,
    MOST_MISUSES = 64
};

void launch_log_start(struct ledger *ledger, const struct event *event)
{
    if (ledger->launch_log.kept || !event->launches_kept)
        return;
    ledger->launch_log.kept =
        event->launches_kept < MOST_LAUNCHES ? event->launches_kept : MOST_LAUNCHES;
    for (uint32_t id = 1; id < ledger->blocks.count; id++) {
        if (block_at(ledger, id)->state)
            address_index_add(ledger, id);
    }
}

void launch_log_argument(struct ledger *ledger, const struct event *event)
{
    struct launch_log *log = &ledger->launch_log;
    struct launch_buffer buffer = {.address = event->address,
                                   .bytes = event->size,
                                   .argument = event->argument,
                                   .role = (uint8_t)event->role};

    if (!log->kept || event->role >= BUFFER_ROLES)
        return;
    address_index_resolve(ledger, &buffer, event->flags & FLAG_VENDOR_KNOWS);
    if (buffer.state == BUFFER_UNKNOWN &&
        (buffer.role == ROLE_PARAMETER || buffer.role == ROLE_MEMBER))
        return;
    /* They are left by threads that ended inside a launch. */
    if (log->pending.count >= MOST_PENDING)
        log->pending.count = 0;
    ledger->out_of_memory |=
        !vector_push(&log->pending, (struct pending_buffer){buffer, event->thread});
}

static void add_misuse(struct ledger *ledger, struct misuse misuse)
{
    struct launch_log *log = &ledger->launch_log;

    vector_each (known, &log->misuses) {
        if (known->launch.name == misuse.launch.name &&
            known->launch.stack == misuse.launch.stack &&
            known->buffer.allocated_by == misuse.buffer.allocated_by) {
            known->count += misuse.is_sure && known->buffer.argument == misuse.buffer.argument;
            return;
        }
    }
    if (log->misuses.count < MOST_MISUSES)
        ledger->out_of_memory |= !vector_push(&log->misuses, misuse);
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

    if (freed->role == ROLE_MEMBER || ledger->launch_log.address_index.devices_share_addresses ||
        (freed->is_tensor && device && device->tensors_disagree))
        return false;
    return freed->role == ROLE_PARAMETER
               ? !may_end_another(freed, buffers, count) && !may_end_its_successor(ledger, freed)
               : freed->bytes;
}

/* Its buffers start at `first` in the record. */
static void judge(struct ledger *ledger, const struct launch *launch, size_t first, bool faulted)
{
    const struct launch_buffer *all = ledger->launch_log.record.buffers.items;

    for (size_t i = first; launch->form != LAUNCH_CAPTURED && i < first + launch->buffer_count;
         i++) {
        if (all[i].state == BUFFER_FREED &&
            (faulted || is_surely_used(ledger, &all[i], all + first, launch->buffer_count)))
            add_misuse(ledger, (struct misuse){*launch, all[i], 1, !faulted});
    }
}

/* Moves a thread's pending buffers into the record, `most` of them at most, and counts those. */
static uint32_t take_pending(struct launch_log *log, uint32_t thread, uint32_t most)
{
    size_t left = 0;
    uint32_t taken = 0;

    vector_each (pending, &log->pending) {
        if (pending->thread != thread)
            log->pending.items[left++] = *pending;
        else if (taken < most)
            taken += vector_push(&log->record.buffers, pending->buffer);
    }
    log->pending.count = left;
    return taken;
}

void launch_log_launch(struct ledger *ledger, const struct event *event)
{
    struct launch_log *log = &ledger->launch_log;
    struct launch_record *record = &log->record;
    size_t first = record->buffers.count;
    bool keeps = log->kept && event->form < LAUNCH_REFUSED &&
                 vector_reserve(&record->launches, record->launches.count + 1);
    struct launch launch = {
        .time = ledger->time,
        .step = ledger->steps,
        .stream = event->stream,
        .name = event->name,
        .stack = event->stack,
        .buffer_count = take_pending(log, event->thread, keeps ? MOST_ARGUMENTS : 0),
        .form = (uint8_t)event->form,
        .device = event->device,
    };

    if (!keeps)
        return;
    record->launches.items[record->launches.count++] = launch;
    judge(ledger, &launch, first, false);
    /* In batches, so that a launch costs a constant time. */
    if (record->launches.count >= 2 * log->kept ||
        record->buffers.count >= (size_t)2 * MOST_RECORDED_BUFFERS)
        launch_record_trim(record, log->kept);
}

void launch_log_waited(struct ledger *ledger, const struct event *event)
{
    struct launch_record *record = &ledger->launch_log.record;

    /* Another thread may have launched while the wait ran. */
    for (size_t i = record->launches.count; !event->lag && i-- > 0;) {
        struct launch *launch = &record->launches.items[i];

        if (launch->device != event->device ||
            (!event->all_streams && launch->stream != event->stream))
            continue;
        if (launch->ended_well && !event->all_streams)
            break;
        launch->ended_well = true;
    }
}

void launch_log_fault(struct ledger *ledger, const struct event *event)
{
    struct launch_log *log = &ledger->launch_log;
    struct fault fault = {event->stack, event->name, event->device};
    size_t first = 0;

    vector_each (known, &log->faults) {
        if (known->device == event->device)
            return;
    }
    launch_record_trim(&log->record, log->kept);
    vector_each (launch, &log->record.launches) {
        if (event->may_be_address && !launch->ended_well &&
            (!launch->device || !event->device || launch->device == event->device))
            judge(ledger, launch, first, true);
        first += launch->buffer_count;
    }
    ledger->out_of_memory |= !vector_push(&log->faults, fault);
}

void launch_log_free(struct launch_log *log)
{
    launch_record_free(&log->record);
    address_index_free(&log->address_index);
    vector_free(&log->pending);
    vector_free(&log->misuses);
    vector_free(&log->faults);
}
