#include "shim/calls/launches.h"

#include "shim/core/devices.h"
#include "shim/core/fork.h"
#include "shim/core/session.h"
#include "shim/output/trace_writer.h"
#include "shim/stacks/stacks.h"

static _Atomic bool faulted[MAX_DEVICES], reported;

static uint32_t thread_number(void)
{
    static _Atomic uint32_t last;
    static _Thread_local uint32_t number;

    return number ? number : (number = ++last);
}

void launches_start(void)
{
    if (!launches_are_recorded())
        return;
    session_publish(&(struct event){.type = EVENT_KEEP_LAUNCHES,
                                    .launches_kept = process_setup.settings.kernels});
}

static void forget_faults(void)
{
    for (size_t device = 0; device < MAX_DEVICES; device++)
        faulted[device] = false;
    reported = false;
}
AFTER_FORK(forget_faults);

void launches_add_buffer(struct launch_buffer buffer, bool vendor_knows)
{
    session_publish(&(struct event){.type = EVENT_ARGUMENT,
                                    .address = buffer.address,
                                    .size = buffer.bytes,
                                    .argument = buffer.argument,
                                    .role = buffer.role,
                                    .thread = thread_number(),
                                    .flags = vendor_knows ? FLAG_VENDOR_KNOWS : 0});
}

void launches_add(struct launch launch)
{
    session_publish(&(struct event){
        .type = EVENT_LAUNCH,
        .device = launch.device,
        .stream = launch.stream,
        .name = launch.name,
        .form = launch.form,
        .thread = thread_number(),
        .stack = launch.form == LAUNCH_REFUSED ? 0 : stacks_take(OWNER_IS_BEYOND_VENDOR)});
}

bool launches_claim_fault(int device)
{
    return !atomic_exchange(&faulted[device], true);
}

void launches_add_fault(int device, const char *description, bool may_be_address)
{
    if (!session_start())
        return;
    session_publish(&(struct event){.type = EVENT_FAULT,
                                    .device = (uint8_t)device,
                                    .may_be_address = may_be_address,
                                    .name = catalog_add_name(&session.catalog, description),
                                    .stack = stacks_take(OWNER_IS_BEYOND_VENDOR)});
    /* A job that has faulted often aborts or hangs next. */
    if (!atomic_exchange(&reported, true))
        session_report();
    trace_writer_flush();
}
