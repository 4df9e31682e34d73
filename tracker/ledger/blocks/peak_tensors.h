/* Remembers the tensors that were a part of the peak of allocated, and have gone since. */
#ifndef TRACKER_LEDGER_BLOCKS_PEAK_TENSORS_H
#define TRACKER_LEDGER_BLOCKS_PEAK_TENSORS_H

#include "tracker/ledger/books/books.h"

/* For a tensor that stops being allocated, once its device is settled. */
static inline void peak_tensors_keep(struct ledger *ledger, const struct block *tensor,
                                     uint8_t role)
{
    struct device *device = ledger->devices[tensor->device];

    if (tensor->born < device->peak_position &&
        pauses_awake_since(ledger, tensor) < device->peak_position &&
        !vector_push(&device->gone_since_peak,
                     (struct tensor_record){tensor->address, tensor->size, tensor->account, role}))
        ledger->detail_lost = true;
}

#endif
