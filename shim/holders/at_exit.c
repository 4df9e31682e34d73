/* A job that keeps failing uses up the time for searches, and a short one may end before its growth
 * has been searched. The failure that ends a job is then searched with the frames that its
 * traceback keeps. */
#include "shim/holders/at_exit.h"

#include "shim/core/session.h"
#include "shim/holders/allowance.h"
#include "shim/holders/python/objects.h"
#include "tracker/analysis/findings/growth/unsearched.h"
#include "tracker/ledger/holders/searches.h"

typedef int initializer(const char *self, const char *arguments, const char *keywords);

static _Atomic bool is_watching;
static initializer *_Atomic initialize_system_exit;

/* A job may catch SystemExit, again and again. */
static void search_failure(const char *uncaught)
{
    static struct allowance allowance;
    const char *handled[3];

    if (!session_owns_books() || !search_reader() || !session_ask(searches_are_owed_to_failure))
        return;
    cpython.PyErr_GetExcInfo(&handled[0], &handled[1], &handled[2]);
    allowance_spend(
        &allowance,
        (struct search){SEARCH_AT_FAILURE,
                        object_is(handled[1], TYPE_IS_EXCEPTION) ? handled[1] : uncaught, false});
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        cpython.Py_DecRef(handled[i]);
}

static void search_what_is_owed(const char *uncaught)
{
    search_failure(uncaught);
    if (session_owns_books() && search_reader() && session_ask(growth_is_unsearched))
        search_run((struct search){.reason = SEARCH_AT_GROWTH});
}

static const char *hear_exit(const char *self, const char *arguments)
{
    (void)self, (void)arguments;
    search_what_is_owed(cpython.PySys_GetObject("last_value"));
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

void holders_watch_for_exit(void)
{
    if (search_reader() && !atomic_exchange(&is_watching, true))
        cpython.Py_AddPendingCall(register_at_exit, NULL);
}

/* By the time that `atexit` runs, sys.exit has let go of every frame. */
static int hear_system_exit(const char *self, const char *arguments, const char *keywords)
{
    search_failure(NULL);
    return initialize_system_exit(self, arguments, keywords);
}

void holders_watch_for_system_exit(void)
{
    initializer *_Atomic *slot =
        (initializer * _Atomic *)(cpython.system_exit + cpython.header + TYPE_INITIALIZER);

    if (atomic_compare_exchange_strong(&initialize_system_exit, &(initializer *){NULL}, *slot))
        *slot = hear_system_exit;
}

/* os._exit calls it with the GIL. Any other caller may be a signal handler. */
void holders_before_sudden_exit(const void *caller)
{
    if (is_watching && cpython_contains(caller) && session_owns_books() && cpython_is_running() &&
        cpython.interpreter->own_thread_state() && cpython.PyGILState_Check())
        search_what_is_owed(NULL);
}
