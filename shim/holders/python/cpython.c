#include "shim/holders/python/cpython.h"

#include "shim/loader/objects/modules.h"

struct cpython cpython;

/* Tells the interpreter from one loaded later. */
static const char *(*_Atomic bound_to)(void);

static const char *class_named(const struct module *module, const char *name)
{
    ElfW(Sym) symbol;

    return module_symbol(module, name, NULL, &symbol) ? POINTER(module->base, symbol.st_value)
                                                      : NULL;
}

static void *bind(const struct module_list *list, void *argument)
{
    const struct interpreter *interpreter = argument;
    const struct module *module = modules_containing(list, interpreter->own_thread_state);
    bool is_whole = true;

    if (!module || bound_to)
        return NULL;
    cpython = (struct cpython){
        .interpreter = interpreter,
        .layout = interpreter->layout,
        .offsets = python_offsets_of(interpreter->layout),
        .header = interpreter->layout->header,
        .system_exit = class_named(module, "PyExc_SystemExit"),
        .runtime_error = class_named(module, "PyExc_RuntimeError"),
        .PyUnstable_GC_VisitObjects = module_function(module, "PyUnstable_GC_VisitObjects", NULL),
    };
#define X(result, name, parameters) \
    is_whole &= (cpython.name = module_function(module, #name, NULL)) != NULL;
    CPYTHON_FUNCTIONS(X)
#undef X
    if (is_whole && cpython.system_exit && cpython.runtime_error &&
        (cpython.PyUnstable_GC_VisitObjects || cpython.layout->minor < 12))
        bound_to = interpreter->own_thread_state;
    return NULL;
}

bool cpython_is_running(void)
{
    const struct interpreter *interpreter = interpreter_get();

    if (interpreter && !bound_to)
        modules_visit(bind, (void *)interpreter);
    return interpreter && bound_to == interpreter->own_thread_state &&
           interpreter_is_intact(interpreter) && cpython.Py_IsInitialized();
}
