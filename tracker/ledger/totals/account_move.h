/* The one way that a total changes. It is inline because most callers' amounts are constants. */
#ifndef TRACKER_LEDGER_TOTALS_ACCOUNT_MOVE_H
#define TRACKER_LEDGER_TOTALS_ACCOUNT_MOVE_H

#include "tracker/ledger/totals/devices.h"
#include "tracker/ledger/totals/graphs.h"
#include "tracker/ledger/totals/peaks.h"
#include "tracker/ledger/totals/stretches.h"

/* Changes an account and its device's totals. */
__attribute__((always_inline)) static inline void
account_move(struct ledger *ledger, uint32_t id, int64_t reserved, int64_t allocated, int blocks)
{
    struct account *account = &ledger->accounts.items[id];
    struct device *device = ledger->devices[account->key.device];
    const int64_t changes[MEASURES] = {reserved, allocated};

    if (ledger->time >= device->span_end)
        device_advance(ledger, device, ledger->time);
    if (account->clock != device->clock) {
        for (enum moment moment = 0; moment < MOMENTS; moment++) {
            if (device->moments[moment] > account->clock)
                account->at[moment] = account->now;
        }
        account->clock = device->clock;
    }
#pragma GCC unroll 2
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        account->now.bytes[measure] += (uint64_t)changes[measure];
        device->gauges[measure].current += (uint64_t)changes[measure];
        if (changes[measure] > 0) {
            device->gauges[measure].rise_time = ledger->time;
            device->has_risen = true;
        }
    }
    if (allocated < 0)
        peaks_note_fall(&device->peaks, device->gauges[ALLOCATED].current);
    account->now.blocks += (uint64_t)blocks;
    if (blocks > 0) {
        account->allocations++;
        account->turnover += (uint64_t)allocated;
        if (ledger->phases.marks)
            graphs_note_birth(ledger, account, (uint64_t)allocated);
        stretches_note_alloc(ledger, id, (uint64_t)allocated);
    } else if (blocks < 0) {
        stretches_note_free(ledger, id);
    }
    if (reserved) {
        ledger->owners.items[account->owner].reserved += (uint64_t)reserved;
        device->reserved_changed = ledger->events + 1;
        device->managed += account->key.kind == KIND_MANAGED ? (uint64_t)reserved : 0;
    }
}

#endif
