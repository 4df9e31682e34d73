/* embedder LIBPYTHON SOURCE...: a C host that loads Python late and locally, runs each source in
 * an interpreter of its own, and closes it. It allocates 1 MiB before and 2 MiB after, and each
 * sys.allocate() takes twice as much as the last. */
#include "tests/support/case.h"

#define PYTHON(type, name, ...) ((type(*)(__VA_ARGS__))dlsym(python, #name))

enum {
    METH_NOARGS = 4
};

static void *python;

static void *allocate_for_python(void *self, void *unused)
{
    static size_t bytes = 2 * MiB;

    (void)self;
    (void)unused;
    allocate(bytes *= 2);
    return PYTHON(void *, PyLong_FromLong, long)(0);
}

static struct {
    const char *name;
    void *(*function)(void *, void *);
    int flags;
    const char *help;
} method = {"allocate", allocate_for_python, METH_NOARGS, NULL};

int main(int count, char **words)
{
    use_device(0);
    allocate(MiB);
    python = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    REQUIRE(python);
    for (int i = 2; i < count; i++) {
        PYTHON(void, Py_Initialize, void)();
        void *function = PYTHON(void *, PyCFunction_NewEx, void *, void *, void *)(&method, 0, 0);
        OK(PYTHON(int, PySys_SetObject, const char *, void *)("allocate", function));
        OK(PYTHON(int, PyRun_SimpleString, const char *)(words[i]));
        OK(PYTHON(int, Py_FinalizeEx, void)());
    }
    OK(dlclose(python));
    allocate(2 * MiB);
    return 0;
}
