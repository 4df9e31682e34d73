/* The best moment is just before the framework raises its error: the GIL is held, no lock is, and
 * no frame has been unwound. A job that keeps failing uses up the time for that, so the failure
 * that ends it may have to be searched on its way out, with the frames that its traceback keeps. */
#include "shim/holders/at_failure.h"

#include <errno.h>

#include "shim/core/fork.h"
#include "shim/core/session.h"
#include "shim/holders/allowance.h"
#include "shim/holders/python/objects.h"
#include "shim/holders/search.h"
#include "shim/output/alert.h"
#include "tracker/ledger/holders/searches.h"

typedef int initializer(const char *self, const char *arguments, const char *keywords);

static _Atomic bool was_refused, is_expected, owes_alert, has_hooks;
static initializer *initialize_system_exit;
static struct allowance allowance;

static bool is_owed(void)
{
    return was_refused && session_owns_books() && session_ask(searches_are_owed_to_failure);
}

static void hear_error(const char *error_class)
{
    if (!is_expected || !error_class ||
        !cpython.PyType_IsSubtype(error_class, cpython.runtime_error))
        return;
    /* The error will come again, on the thread that waits for this one's backward pass. */
    if (session.is_searching || (search_reader() && search_reader()->is_inside_pass()))
        return;
    is_expected = false;
    if (is_owed())
        allowance_spend(&allowance, (struct search){.reason = SEARCH_AT_FAILURE});
    if (atomic_exchange(&owes_alert, false))
        alert_now();
}

static void search_on_way_out(const char *uncaught)
{
    const char *handled[3];

    if (!is_owed() || !search_reader())
        return;
    cpython.PyErr_GetExcInfo(&handled[0], &handled[1], &handled[2]);
    search_run((struct search){SEARCH_AT_FAILURE,
                               object_is(handled[1], TYPE_IS_EXCEPTION) ? handled[1] : uncaught,
                               false});
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        cpython.Py_DecRef(handled[i]);
}

/* By the time that `atexit` runs, sys.exit has let go of every frame. */
static int hear_system_exit(const char *self, const char *arguments, const char *keywords)
{
    search_on_way_out(NULL);
    return initialize_system_exit(self, arguments, keywords);
}

static const char *hear_exit(const char *self, const char *arguments)
{
    (void)self, (void)arguments;
    search_on_way_out(cpython.PySys_GetObject("last_value"));
    return cpython.PyBool_FromLong(false);
}

/* PyTorch has imported `atexit`, and an import of ours could run the job's hooks. */
static int register_at_exit(void *unused)
{
    static const struct python_method method = {"memtrack", hear_exit, METHOD_WITHOUT_ARGUMENTS,
                                                NULL};
    const char *module = cpython.PyDict_GetItemString(cpython.PyImport_GetModuleDict(), "atexit");
    const char *add = module && type_is_built_in(object_type(module), "module")
                          ? cpython.PyDict_GetItemString(object_dict(module), "register")
                          : NULL;
    const char *hook = cpython.PyCFunction_NewEx(&method, NULL, NULL);

    (void)unused;
    if (add && hook && object_type(add) == object_type(hook))
        cpython.Py_DecRef(cpython.PyObject_CallFunctionObjArgs(add, hook, NULL));
    cpython.Py_DecRef(hook);
    cpython.PyErr_Clear();
    return 0;
}

void holders_expect_failure(void)
{
    int saved = errno;
    const struct object_reader *reader = search_reader();

    if (reader && !atomic_exchange(&has_hooks, true)) {
        initializer *_Atomic *slot =
            (initializer * _Atomic *)(cpython.system_exit + cpython.header + TYPE_INITIALIZER);

        initialize_system_exit = *slot;
        *slot = hear_system_exit;
        reader->listen_for_errors(hear_error);
        cpython.Py_AddPendingCall(register_at_exit, NULL);
    }
    if (reader)
        was_refused = is_expected = true;
    errno = saved;
}

void holders_search_and_alert(void)
{
    if (is_expected)
        owes_alert = true;
    else
        alert_now();
}

/* os._exit calls it with the GIL. Any other caller may be a signal handler. */
void holders_before_sudden_exit(const void *caller)
{
    if (was_refused && session_owns_books() && cpython_is_running() &&
        (uintptr_t)caller >= cpython.interpreter->binary.start &&
        (uintptr_t)caller < cpython.interpreter->binary.end &&
        cpython.interpreter->own_thread_state() && cpython.PyGILState_Check())
        search_on_way_out(NULL);
}

static void forget_refusals(void)
{
    was_refused = is_expected = owes_alert = false;
    allowance = (struct allowance){0};
}
AFTER_FORK(forget_refusals);
