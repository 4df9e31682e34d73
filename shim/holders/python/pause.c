#include "shim/holders/python/pause.h"

#include "shim/holders/bounds.h"
#include "shim/holders/python/objects.h"

enum {
    /* Any value but 0 keeps the collector from starting, and only 1 says that it is running. */
    COLLECTOR_HELD = 2,
    MOST_VISITS = 12
};

struct task {
    struct pause pause;
    struct pause_work work;
    _Atomic int *collecting;
    size_t visited, enough; /* objects */
    bool is_over, was_run;
};

static int list_object(const char *object, void *argument)
{
    struct pause *pause = argument;

    if (object_references(object) > 0)
        pause->has_all_objects =
            pause->objects.count < MOST_OBJECTS && vector_push(&pause->objects, object);
    return pause->has_all_objects;
}

/* gc.get_objects would call the job's audit hooks, and leave frozen objects out. */
static void list_generation(struct pause *pause, const char *head)
{
    const char *link = POINTER(head, 0);

    while (link != head && pause->has_all_objects && list_object(link + COLLECTOR_LINK_SIZE, pause))
        link = POINTER(link, 0);
}

static bool may_begin(struct task *task)
{
    task->pause.objects.count = 0;
    task->pause.has_all_objects = true;
    task->is_over = *task->collecting || !task->work.may_begin(task->work.argument);
    return !task->is_over;
}

static void run(struct task *task)
{
    _Atomic int *young = task->collecting - cpython.offsets.young_count / sizeof *young;
    int young_before = *young;

    *task->collecting = COLLECTOR_HELD;
    task->work.run(&task->pause, task->work.argument);
    /* The objects that stand for autograd's nodes are not to bring a collection forward. */
    *young = young_before;
    *task->collecting = 0;
    task->is_over = task->was_run = true;
}

static void run_with_gil(struct task *task)
{
    const char *collecting = (const char *)task->collecting;

    if (!may_begin(task))
        return;
    if (cpython.layout->minor >= 12)
        cpython.PyUnstable_GC_VisitObjects(list_object, &task->pause);
    for (size_t i = 0; cpython.layout->minor < 12 && i <= GENERATIONS; i++)
        list_generation(&task->pause, i < GENERATIONS ? collecting - YOUNGEST_BEFORE_COLLECTING +
                                                            i * GENERATION_SIZE
                                                      : collecting - FROZEN_BEFORE_COLLECTING);
    run(task);
}

static int visit(const char *object, void *argument)
{
    struct task *task = argument;

    if ((task->visited++ || may_begin(task)) &&
        (!list_object(object, &task->pause) || task->visited == task->enough))
        run(task);
    return !task->is_over;
}

/* A visit of the objects is the one public way to stop the other threads, and it does not say which
 * object is the last. So the work is done where the previous visit ended, or ever earlier. An
 * object that is left out merely looks as if native code held what it refers to. */
static void run_without_gil(struct task *task)
{
    for (size_t visits = 0; !task->is_over && visits < MOST_VISITS; visits++) {
        task->enough =
            task->visited - (visits < 2 ? 0 : task->visited >> (MOST_VISITS + 2 - visits));
        task->visited = 0;
        cpython.PyUnstable_GC_VisitObjects(visit, task);
    }
}

bool pause_heap(struct pause_work work)
{
    const char *state = POINTER(cpython.interpreter->own_thread_state(), THREAD_INTERPRETER);
    struct task task = {.work = work,
                        .collecting = (_Atomic int *)(state + cpython.layout->collecting)};
    const char *error[3];

    cpython.PyErr_Fetch(&error[0], &error[1], &error[2]);
    (cpython.layout->free_threaded ? run_without_gil : run_with_gil)(&task);
    vector_each (object, &task.pause.kept)
        cpython.Py_DecRef(*object);
    cpython.PyErr_Restore(error[0], error[1], error[2]);
    vector_free(&task.pause.objects);
    vector_free(&task.pause.kept);
    return task.was_run;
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
