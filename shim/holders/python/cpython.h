/* The parts of CPython's API that a search uses. An object is a `const char *`, as in layout.h. */
#ifndef SHIM_HOLDERS_PYTHON_CPYTHON_H
#define SHIM_HOLDERS_PYTHON_CPYTHON_H

#include <stddef.h>

#include "shim/holders/python/offsets.h"
#include "shim/stacks/python/interpreter.h"

typedef int object_visitor(const char *object, void *argument);

/* X(result, name, parameters). None of them runs the job's code, as we call them. */
#define CPYTHON_FUNCTIONS(X)                                                           \
    X(int, Py_IsInitialized, (void))                                                   \
    X(int, Py_AddPendingCall, (int (*)(void *), void *))                               \
    X(int, PyGILState_Ensure, (void))                                                  \
    X(void, PyGILState_Release, (int))                                                 \
    X(int, PyGILState_Check, (void))                                                   \
    X(const char *, PyInterpreterState_ThreadHead, (const char *))                     \
    X(const char *, PyThreadState_Next, (const char *))                                \
    X(const char *, PyImport_GetModuleDict, (void))                                    \
    X(const char *, PySys_GetObject, (const char *))                                   \
    X(const char *, PyDict_GetItemString, (const char *, const char *))                \
    X(void, Py_IncRef, (const char *))                                                 \
    X(void, Py_DecRef, (const char *))                                                 \
    X(int, PyObject_GC_IsTracked, (const char *))                                      \
    X(int, PyObject_IS_GC, (const char *))                                             \
    X(int, PyType_IsSubtype, (const char *, const char *))                             \
    X(int, PyDict_Next, (const char *, intptr_t *, const char **, const char **))      \
    X(const char *, PyUnicode_AsUTF8AndSize, (const char *, intptr_t *))               \
    X(int, PyUnicode_IsIdentifier, (const char *))                                     \
    X(const char *, PyObject_GetAttrString, (const char *, const char *))              \
    X(const char *, PyObject_CallFunctionObjArgs, (const char *, ...))                 \
    X(const char *, PyCFunction_NewEx, (const struct python_method *, void *, void *)) \
    X(const char *, PyBool_FromLong, (long))                                           \
    X(long, PyLong_AsLong, (const char *))                                             \
    X(void, PyErr_Clear, (void))                                                       \
    X(void, PyErr_Fetch, (const char **, const char **, const char **))                \
    X(void, PyErr_Restore, (const char *, const char *, const char *))                 \
    X(void, PyErr_SetString, (const char *, const char *))                             \
    X(void, PyErr_SetObject, (const char *, const char *))                             \
    X(void, PyErr_GetExcInfo, (const char **, const char **, const char **))

struct cpython {
    const struct interpreter *interpreter;
    const struct python_layout *layout;
    struct python_offsets offsets;
    unsigned header;
    const char *system_exit, *runtime_error;                      /* the classes */
    void (*PyUnstable_GC_VisitObjects)(object_visitor *, void *); /* from 3.12 */
#define X(result, name, parameters) result(*name) parameters;
    CPYTHON_FUNCTIONS(X)
#undef X
};

/* Good once cpython_is_running has been true. */
extern struct cpython cpython;

/* Whether there is one that can be searched, between its start and its exit. It needs no GIL. */
bool cpython_is_running(void);

static inline bool cpython_contains(const void *address)
{
    return (uintptr_t)address >= cpython.interpreter->binary.start &&
           (uintptr_t)address < cpython.interpreter->binary.end;
}

#endif
