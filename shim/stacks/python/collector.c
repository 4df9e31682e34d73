/* Reads the state of the cycle collector, with no lock. */
#include "shim/stacks/python.h"
#include "shim/stacks/python/interpreter.h"

static uint32_t finished_in_place(const struct python_layout *layout, const char *state)
{
    uint32_t finished = 0;

    for (int back = 1; back <= GENERATIONS; back++)
        finished += (uint32_t)FIELD(intptr_t, state,
                                    layout->collecting - back * GENERATION_STATISTICS_SIZE);
    return finished;
}

static uint32_t finished_in_rings(const struct interpreter *python, const char *state)
{
    const struct python_layout *layout = python->layout;
    const char *ring = POINTER(state, layout->collecting - RINGS_BEFORE_COLLECTING);
    uint32_t finished = 0;

    if (!ring || !interpreter_is_intact(python))
        return 0;
    for (int generation = 0; generation < GENERATIONS; generation++) {
        unsigned records = generation ? layout->rings.old : layout->rings.young;
        unsigned latest = FIELD(uint8_t, ring, records * RECORD_SIZE) % records;

        finished += (uint32_t)FIELD(intptr_t, ring, latest * RECORD_SIZE + RECORD_COLLECTIONS);
        ring += records * RECORD_SIZE + RING_INDEX_SIZE;
    }
    return finished;
}

bool python_is_collecting(uint32_t *collection)
{
    const struct interpreter *python = interpreter_get();
    const char *thread, *state;
    uint32_t finished;

    if (!python || !interpreter_is_intact(python) || !(thread = python->own_thread_state()))
        return false;
    state = POINTER(thread, THREAD_INTERPRETER);
    if (!interpreter_is_intact(python) || FIELD(int32_t, state, python->layout->collecting) != 1)
        return false;
    finished = python->layout->rings.young ? finished_in_rings(python, state)
                                           : finished_in_place(python->layout, state);
    if (!interpreter_is_intact(python))
        return false;
    *collection = finished;
    return true;
}
