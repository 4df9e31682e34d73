#include "shim/stacks/python/interpreter.h"

#include "shim/core/notes.h"
#include "shim/loader/objects/modules.h"
#include "shim/loader/objects/peek.h"
#include "shim/loader/objects/unloads.h"
#include "shim/stacks/python.h"

#define MAJOR(version) ((unsigned)((version) >> 24))
#define MINOR(version) ((unsigned)((version) >> 16) & 0xff)
#define IS_ALPHA_OR_BETA(version) (((version)&0xf0) < 0xc0)
#define FINAL_RELEASE(minor) (0x030000f0UL | (minor) << 16)

/* Written inside modules_visit, and only while `found_in_era` is 0. */
static struct interpreter found;
static _Atomic uint32_t found_in_era;

/* Unlike module_function it finds variables too, and gives the size. */
static struct address_range find_symbol(const struct module *module, const char *name)
{
    ElfW(Sym) symbol;

    if (!module_symbol(module, name, NULL, &symbol))
        return (struct address_range){0};
    return (struct address_range){module->base + symbol.st_value,
                                  module->base + symbol.st_value + symbol.st_size};
}

/* Py_Version came with 3.11. Py_GetVersion writes to a buffer of the interpreter's, so the two
 * versions before are told by a function that each one added. */
static unsigned long find_version(const struct module *module)
{
    uintptr_t address = find_symbol(module, "Py_Version").start;
    unsigned long version;

    if (address && PEEK(version, (const void *)address))
        return version;
    if (module_function(module, "PyGC_Enable", NULL))
        return FINAL_RELEASE(10);
    return module_function(module, "PyFrame_GetBack", NULL) ? FINAL_RELEASE(9) : 0;
}

/* The size of a code object gives away a build with other structures, such as Py_TRACE_REFS. */
static const struct python_layout *find_layout(const struct module *module, unsigned long version)
{
    bool free_threaded = module_function(module, "_Py_DecRefShared", NULL);
    const struct python_layout *layout = python_layout_of(MINOR(version), free_threaded);
    uintptr_t code_type = find_symbol(module, "PyCode_Type").start;
    intptr_t size;

    if (MAJOR(version) != 3 || IS_ALPHA_OR_BETA(version) || !layout || !code_type ||
        !PEEK(size, (const char *)code_type + layout->header + TYPE_BASIC_SIZE) ||
        size != layout->code.size)
        return NULL;
    return layout;
}

static struct interpreter examine(const struct module *module, void *own_thread_state)
{
    void *is_finalizing = module_function(module, "Py_IsFinalizing", NULL);
    struct interpreter python = {
        .version = find_version(module),
        .own_thread_state = own_thread_state,
        .is_finalizing = is_finalizing ?: module_function(module, "_Py_IsFinalizing", NULL),
        .binary = {module->start, module->end},
        .evaluator = find_symbol(module, "_PyEval_EvalFrameDefault"),
    };

    if (python.is_finalizing)
        python.layout = find_layout(module, python.version);
    if (python.layout)
        python.layout_index = python_layout_index(python.layout);
    return python;
}

static void *search(const struct module_list *list, void *unused)
{
    uint32_t era = loader_era();

    (void)unused;
    for (const struct module *module = list->items; module < list->items + list->count; module++) {
        void *own_thread_state = module_function(module, "PyGILState_GetThisThreadState", NULL);
        bool is_new = !found_in_era || own_thread_state != found.own_thread_state;

        if (!own_thread_state)
            continue;
        if (is_new) {
            found_in_era = 0;
            found = examine(module, own_thread_state);
        }
        found_in_era = era;
        return NULL;
    }
    found_in_era = 0;
    return NULL;
}

static void note_unknown_build(unsigned long version)
{
    static const char known[] = "only the usual builds of CPython 3.9 to 3.15 can be read";

    if (version)
        note(NOTE_ONLY, "no Python stacks from this build of Python %u.%u: %s", MAJOR(version),
             MINOR(version), known);
    else
        note(NOTE_ONLY, "no Python stacks from a Python before 3.9: %s", known);
}

void python_find(void)
{
    if (found_in_era != loader_era())
        modules_visit(search, NULL);
    if (found_in_era && !found.layout)
        note_unknown_build(found.version); /* each time, since a forked child forgets its notes */
}

const struct interpreter *interpreter_get(void)
{
    uint32_t era = atomic_load_explicit(&found_in_era, memory_order_acquire);

    if (era && era != loader_era()) {
        modules_visit(search, NULL);
        era = found_in_era;
    }
    return era && found.layout ? &found : NULL;
}
