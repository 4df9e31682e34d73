#include "shim/holders/python/pause.h"

#include "shim/holders/bounds.h"
#include "shim/holders/python/objects.h"

/* Any value but 0 keeps the collector from starting, and only 1 says that it is running. */
enum {
    COLLECTOR_HELD = 2
};

struct task {
    struct pause pause;
    void (*work)(struct pause *pause, void *argument);
    void *argument;
};

static int list_object(const char *object, void *argument)
{
    struct pause *pause = argument;

    if (object_references(object) <= 0)
        return true;
    if (pause->objects.count == MOST_OBJECTS || !vector_push(&pause->objects, object))
        pause->has_all_objects = false;
    else if (pause->holds_objects)
        cpython.Py_IncRef(object);
    return pause->has_all_objects;
}

/* gc.get_objects would call the job's audit hooks, and leave frozen objects out. */
static void list_generation(struct pause *pause, const char *head)
{
    const char *link = POINTER(head, 0);

    while (link != head && list_object(link + COLLECTOR_LINK_SIZE, pause))
        link = POINTER(link, 0);
}

static void list_objects(struct pause *pause, const char *collecting)
{
    if (cpython.layout->minor >= 12) {
        cpython.PyUnstable_GC_VisitObjects(list_object, pause);
        return;
    }
    for (size_t i = 0; i < GENERATIONS; i++)
        list_generation(pause, collecting - YOUNGEST_BEFORE_COLLECTING + i * GENERATION_SIZE);
    list_generation(pause, collecting - FROZEN_BEFORE_COLLECTING);
}

static int do_work(const char *unused, void *argument)
{
    struct task *task = argument;

    (void)unused;
    task->work(&task->pause, task->argument);
    return false;
}

bool pause_heap(void (*work)(struct pause *pause, void *argument), void *argument)
{
    const char *state = POINTER(cpython.interpreter->own_thread_state(), THREAD_INTERPRETER);
    _Atomic int *collecting = (_Atomic int *)(state + cpython.layout->collecting);
    struct task task = {
        {.has_all_objects = true, .holds_objects = cpython.layout->free_threaded}, work, argument};
    _Atomic int *young = (_Atomic int *)((const char *)collecting - cpython.offsets.young_count);
    int young_before = *young;
    const char *error[3];

    if (!atomic_compare_exchange_strong(collecting, &(int){0}, COLLECTOR_HELD))
        return false;
    cpython.PyErr_Fetch(&error[0], &error[1], &error[2]);
    list_objects(&task.pause, (const char *)collecting);
    /* With no GIL, a visit of the objects is the one public way to stop the other threads. */
    if (cpython.layout->free_threaded)
        cpython.PyUnstable_GC_VisitObjects(do_work, &task);
    else
        do_work(NULL, &task);
    /* The objects that stand for autograd's nodes are not to bring a collection forward. */
    *young = young_before;
    *collecting = 0;
    for (size_t i = 0; task.pause.holds_objects && i < task.pause.objects.count; i++)
        cpython.Py_DecRef(task.pause.objects.items[i]);
    vector_each (object, &task.pause.kept)
        cpython.Py_DecRef(*object);
    cpython.PyErr_Restore(error[0], error[1], error[2]);
    vector_free(&task.pause.objects);
    vector_free(&task.pause.kept);
    return true;
}

const char *pause_keep(struct pause *pause, const char *object)
{
    if (!object)
        cpython.PyErr_Clear();
    if (!object || vector_push(&pause->kept, object))
        return object;
    cpython.Py_DecRef(object);
    return NULL;
}
