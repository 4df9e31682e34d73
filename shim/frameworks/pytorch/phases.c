#include "shim/frameworks/pytorch/phases.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "shim/frameworks/pytorch/hints.h"
#include "shim/frameworks/pytorch/makers.h"
#include "shim/frameworks/pytorch/prompts.h"
#include "shim/loader/objects/modules.h"
#include "tracker/events/marks.h"

/* These only read a thread-local variable. */
#define GRAPH_TASK_ID "_ZN5torch8autograd25get_current_graph_task_idEv"
#define GRAD_MODE "_ZN3c108GradMode10is_enabledEv"
#define NEXT_NODE "_ZN2at15sequence_number4peekEv"
/* One after the other, these read how many autocast regions the thread is in. */
#define ENTER_AUTOCAST "_ZN2at8autocast17increment_nestingEv"
#define LEAVE_AUTOCAST "_ZN2at8autocast17decrement_nestingEv"

enum {
    /* An operation makes its node first, and then its copies, outputs and statistics. */
    TENSORS_OF_A_NODE = 5,
    WEIGHTS_OF_AN_OPERATION = 4
};

static int (*_Atomic graph_task_id)(void);
static bool (*_Atomic grad_mode)(void);
static uint64_t (*_Atomic next_node)(void);
static int (*_Atomic enter_autocast)(void), (*_Atomic leave_autocast)(void);
static _Atomic bool has_searched;

/* MARK_PRESENT once the thread has made a tensor, so that no other is ever sent into PyTorch. */
static _Thread_local uint8_t thread_marks;
static _Thread_local struct {
    uint64_t last_node;
    uint8_t left;   /* of the tensors that may be that node's */
    uint8_t copies; /* of weights, that may yet follow a tensor made with gradients off */
    bool is_open;   /* the latest tensor that was no cast is in a graph */
} graph;

static void *find_functions(const struct module_list *list, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < list->count; i++) {
        makers_find(&list->items[i]);
        if (!grad_mode)
            grad_mode = (bool (*)(void))module_function(&list->items[i], GRAD_MODE, NULL);
        if (!next_node)
            next_node = (uint64_t(*)(void))module_function(&list->items[i], NEXT_NODE, NULL);
        if (!enter_autocast)
            enter_autocast = (int (*)(void))module_function(&list->items[i], ENTER_AUTOCAST, NULL);
        if (!leave_autocast)
            leave_autocast = (int (*)(void))module_function(&list->items[i], LEAVE_AUTOCAST, NULL);
        if (!graph_task_id)
            graph_task_id = (int (*)(void))module_function(&list->items[i], GRAPH_TASK_ID, NULL);
    }
    return NULL;
}

uint8_t phases_mark_death(void)
{
    uint8_t marks;

    if (!thread_marks)
        return 0;
    marks = thread_marks | (graph_task_id() >= 0 ? MARK_BACKWARD : 0);
    if (grad_mode())
        return marks | MARK_RECORDING;
    /* A custom function makes a node even with gradients off. */
    graph.last_node = next_node ? next_node() : 0;
    graph.left = 0;
    return marks;
}

bool phases_in_backward(void)
{
    return graph_task_id && graph_task_id() >= 0;
}

/* With no native frames, a cast shows as gradients coming on amid a region that has them off. */
static bool is_cast(unsigned hints, uint8_t marks)
{
    if (!(hints & DETAIL_NO_NATIVE_FRAMES) || !enter_autocast || !leave_autocast)
        return hints & DETAIL_AUTOCAST;
    if (marks & MARK_BACKWARD || (marks & MARK_RECORDING && !graph.copies))
        return false;
    enter_autocast();
    if (leave_autocast() <= 0)
        return false;
    graph.copies = marks & MARK_RECORDING ? graph.copies - 1 : WEIGHTS_OF_AN_OPERATION;
    return marks & MARK_RECORDING;
}

/* Gradients may be on with nothing that needs them, so only a new node shows a graph. Outside a
 * layer, the tensors after the first are more likely the script's own. Autocast switches gradients
 * on to copy a weight, and so makes a node even in inference: the tensor before it has to tell.
 * Such a copy is like a workspace, which lasts and does not go with the batch. */
static uint8_t with_graph(uint8_t marks, unsigned hint, bool casts)
{
    uint64_t node;
    bool is_new;

    if ((marks & (MARK_BACKWARD | MARK_RECORDING)) != MARK_RECORDING || !next_node) {
        graph.is_open = false;
        return marks | hint;
    }
    node = next_node();
    is_new = node != graph.last_node;
    graph.last_node = node;
    if (casts && is_new && !graph.is_open) {
        graph.left = 0;
        return (marks & ~MARK_RECORDING) | HINT_WORKSPACE;
    }
    graph.left = is_new                               ? TENSORS_OF_A_NODE
                 : graph.left && hint == HINT_FORWARD ? graph.left - 1
                                                      : 0;
    graph.is_open = casts ? graph.is_open : graph.left;
    return marks | hint | (graph.left ? MARK_IN_GRAPH : 0);
}

/* Whether another thread that runs models has made a tensor between two of this one's layers. */
static bool was_interleaved(bool is_in_layer)
{
    static const bool *_Atomic last_thread;
    static _Thread_local bool was_in_layer;
    bool is_other = atomic_load_explicit(&last_thread, memory_order_relaxed) != &was_in_layer;
    bool was_running = was_in_layer;

    if (is_other)
        atomic_store_explicit(&last_thread, &was_in_layer, memory_order_relaxed);
    was_in_layer = is_in_layer;
    return is_other && was_running && is_in_layer;
}

void phases_mark_birth(struct event *event)
{
    unsigned hints, hint;
    uint8_t marks;

    if (!thread_marks) {
        if (!has_searched) {
            modules_visit(find_functions, NULL);
            has_searched = true;
        }
        if (!graph_task_id || !grad_mode)
            return;
        thread_marks = MARK_PRESENT | (syscall(SYS_gettid) == getpid() ? MARK_DRIVER : 0);
    }
    hints = hints_of_stack(event->stack);
    hint = hints & DETAIL_MAY_BE_CLOSURE && grad_mode() ? HINT_NONE : hints & MARK_HINT;
    if (hint == HINT_FORWARD && !(thread_marks & MARK_DRIVER) && graph_task_id() < 0)
        thread_marks |= MARK_DRIVER;
    marks = phases_mark_death();
    marks = hint == HINT_WORKSPACE ? marks | hint : with_graph(marks, hint, is_cast(hints, marks));
    if ((marks & (MARK_DRIVER | MARK_BACKWARD)) == MARK_DRIVER &&
        was_interleaved(hint == HINT_FORWARD))
        event->flags |= FLAG_INTERLEAVED;
    if (hints & DETAIL_KV_CACHE && !(marks & (MARK_IN_GRAPH | MARK_BACKWARD)))
        marks = (marks & ~MARK_HINT) | HINT_KV_CACHE;
    event->marks = marks;
    event->flags |= stack_hints_flags(event->type == EVENT_FAILED ? hints & ~DETAIL_COPIED : hints);
    prompts_note_birth(event);
}
