#include "tracker/ledger/misuse/gc_waits.h"

#include "tracker/events/marks.h"
#include "tracker/ledger/store/store.h"

static struct gc_wait *wait_of(struct gc_waits *waits, struct account_key key)
{
    uint32_t number = table_get(&waits->numbers, key.stack, key.device);

    if (number)
        return &waits->sites.items[number - 1];
    if (!vector_push(&waits->sites, (struct gc_wait){.stack = key.stack, .device = key.device}))
        return NULL;
    number = (uint32_t)waits->sites.count;
    if (table_put(&waits->numbers, key.stack, key.device, number))
        return &waits->sites.items[number - 1];
    waits->sites.count--;
    return NULL;
}

void gc_waits_add(struct ledger *ledger, const struct event *event)
{
    bool is_inner = event->type == EVENT_TENSOR_FREE;
    uint32_t id = store_find(ledger, event->space, event->address, is_inner ? BLOCK_INNER : 0);
    const struct block *tensor = id ? block_at(ledger, id) : NULL;
    struct gc_wait *wait;

    if ((!is_inner && event->type != EVENT_FREE) || !tensor || !block_is_tensor(tensor) ||
        tensor->born + event->lag >= ledger->events)
        return;
    if (!(wait = wait_of(&ledger->gc_waits, ledger->accounts.items[tensor->account].key))) {
        ledger->out_of_memory = true;
        return;
    }
    if (!wait->collections)
        wait->made_before = ledger->accounts.items[tensor->account].allocations;
    if (!wait->collections || wait->collection != event->collection) {
        wait->collections++;
        wait->collection = event->collection;
        wait->bytes = wait->together = 0;
    }
    wait->tensors++;
    wait->bytes += tensor->size;
    if (wait->bytes > wait->most)
        wait->most = wait->bytes;
    wait->together += !(event->marks & MARK_BACKWARD);
    if (wait->together > wait->most_together)
        wait->most_together = wait->together;
}
