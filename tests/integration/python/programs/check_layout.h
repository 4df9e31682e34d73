/* Compiled against one CPython's own headers: prints each fact that the library has wrong. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <stddef.h>
#include <structmember.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_frame.h>
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_object.h>
#endif

#include "shim/holders/python/offsets.h"

#ifdef Py_GIL_DISABLED
#define FREE_THREADED true
#else
#define FREE_THREADED false
#endif

#define SAME(ours, theirs) compare(#ours, (size_t)(ours), (size_t)(theirs))
#define MEMBER(ours, type, member, size) \
    (SAME(ours, offsetof(type, member)), SAME(sizeof(((type *)0)->member), size))
#define CODE(ours, member, size) MEMBER(layout->code.ours, PyCodeObject, member, size)

static int mistakes;

static void compare(const char *name, size_t ours, size_t theirs)
{
    if (ours != theirs) {
        printf("%s is %zu, not %zu\n", name, ours, theirs);
        mistakes++;
    }
}

static uint32_t state_of(PyASCIIObject string)
{
    uint32_t state;

    memcpy(&state, &string.state, sizeof state);
    return state;
}

static void check_objects(const struct python_layout *layout)
{
    SAME(layout->header, sizeof(PyObject));
    MEMBER(layout->header + OBJECT_LENGTH, PyVarObject, ob_size, 8);
    MEMBER(layout->header + OBJECT_LENGTH, PyASCIIObject, length, 8);
    MEMBER(layout->header + TEXT_HASH, PyASCIIObject, hash, 8);
    MEMBER(layout->header + TEXT_STATE, PyASCIIObject, state, 4);
    MEMBER(layout->header + BYTES_DATA, PyBytesObject, ob_sval, 1);
    MEMBER(layout->header + TYPE_BASIC_SIZE, PyTypeObject, tp_basicsize, 8);
    MEMBER(layout->header + TYPE_DEALLOCATOR, PyTypeObject, tp_dealloc, 8);
    MEMBER(layout->header - OBJECT_TYPE_BEFORE_END, PyObject, ob_type, 8);
    SAME(layout->text.ascii_size, sizeof(PyASCIIObject));
    SAME(layout->text.compact_size, sizeof(PyCompactUnicodeObject));
    MEMBER(layout->text.compact_size, PyUnicodeObject, data, 8);
    SAME(TEXT_WIDTH << layout->text.kind_shift, state_of((PyASCIIObject){.state.kind = 7}));
    SAME(TEXT_IS_COMPACT << layout->text.kind_shift, state_of((PyASCIIObject){.state.compact = 1}));
    SAME(TEXT_IS_ASCII << layout->text.kind_shift, state_of((PyASCIIObject){.state.ascii = 1}));
}

static void check_code(const struct python_layout *layout)
{
    SAME(CODE_UNIT, sizeof(_Py_CODEUNIT));
    CODE(first_line, co_firstlineno, 4);
    CODE(file, co_filename, 8);
    MEMBER(code_constants_offset(layout), PyCodeObject, co_consts, 8);
    MEMBER(code_constants_offset(layout) + 8, PyCodeObject, co_names, 8);
    MEMBER(tuple_items_offset(layout), PyTupleObject, ob_item, 8);
#if PY_MINOR_VERSION == 9
    CODE(lines, co_lnotab, 8);
#else
    CODE(lines, co_linetable, 8);
#endif
#if PY_MINOR_VERSION < 11
    CODE(name, co_name, 8);
    SAME(layout->code.size, sizeof(PyCodeObject));
#else
    CODE(name, co_qualname, 8);
    CODE(size, co_code_adaptive, 1);
    CODE(first_traceable, _co_firsttraceable, 4);
#endif
#if PY_MINOR_VERSION < 12
    SAME(layout->code.version, 0);
#else
    CODE(version, co_version, 4);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    CODE(copies, co_tlbc, 8);
    MEMBER(COPIES_ENTRIES, _PyCodeArray, entries, 8);
    MEMBER(layout->frame.copy_index, _PyInterpreterFrame, tlbc_index, 4);
#else
    SAME(layout->code.copies, 0);
#endif
}

static void check_frames(const struct python_layout *layout)
{
#if PY_MINOR_VERSION < 11
    MEMBER(layout->thread.top, PyThreadState, frame, 8);
    MEMBER(layout->frame.previous, PyFrameObject, f_back, 8);
    MEMBER(layout->frame.code, PyFrameObject, f_code, 8);
    MEMBER(layout->frame.position, PyFrameObject, f_lasti, 4);
#else
    MEMBER(layout->frame.previous, _PyInterpreterFrame, previous, 8);
    MEMBER(layout->frame.owner, _PyInterpreterFrame, owner, 1);
    SAME(OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
    SAME(FIRST_SHIM_OWNER, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#if PY_MINOR_VERSION < 13
    MEMBER(layout->thread.top, PyThreadState, cframe, 8);
    MEMBER(layout->thread.cframe_top, _PyCFrame, current_frame, 8);
    MEMBER(layout->frame.code, _PyInterpreterFrame, f_code, 8);
    MEMBER(layout->frame.position, _PyInterpreterFrame, prev_instr, 8);
#else
    MEMBER(layout->thread.top, PyThreadState, current_frame, 8);
    MEMBER(layout->frame.code, _PyInterpreterFrame, f_executable, 8);
    MEMBER(layout->frame.position, _PyInterpreterFrame, instr_ptr, 8);
#endif
#endif
#if PY_MINOR_VERSION == 11
    MEMBER(CFRAME_PREVIOUS, _PyCFrame, previous, 8);
#elif PY_MINOR_VERSION == 12 || PY_MINOR_VERSION == 13
    SAME(FIRST_SHIM_OWNER, FRAME_OWNED_BY_CSTACK);
#elif PY_MINOR_VERSION >= 14
    SAME(FIRST_SHIM_OWNER, FRAME_OWNED_BY_INTERPRETER);
    SAME(REFERENCE_TAGS & Py_TAG_BITS, Py_TAG_BITS);
#endif
}

static void check_collector(const struct python_layout *layout)
{
    MEMBER(THREAD_INTERPRETER, PyThreadState, interp, 8);
    MEMBER(layout->collecting, PyInterpreterState, gc.collecting, 4);
    SAME(GENERATIONS, NUM_GENERATIONS);
#if PY_MINOR_VERSION < 15
    SAME(layout->rings.young, 0);
    MEMBER(layout->collecting - GENERATIONS * GENERATION_STATISTICS_SIZE, PyInterpreterState,
           gc.generation_stats, GENERATIONS * GENERATION_STATISTICS_SIZE);
    MEMBER(0, struct gc_generation_stats, collections, 8);
#else
    size_t young = layout->rings.young * RECORD_SIZE, old = layout->rings.old * RECORD_SIZE;

    MEMBER(layout->collecting - RINGS_BEFORE_COLLECTING, PyInterpreterState, gc.generation_stats,
           8);
    SAME(RECORD_SIZE, sizeof(struct gc_generation_stats));
    MEMBER(RECORD_COLLECTIONS, struct gc_generation_stats, collections, 8);
    MEMBER(0, struct gc_stats, young.items, young);
    MEMBER(young, struct gc_stats, young.index, 1);
    MEMBER(young + RING_INDEX_SIZE, struct gc_stats, old, 2 * (old + RING_INDEX_SIZE));
    MEMBER(0, struct gc_old_stats_buffer, items, old);
    MEMBER(old, struct gc_old_stats_buffer, index, 1);
#endif
}

#define BODY(ours, type, member) MEMBER(layout->header + (ours), type, member, 8)
#define SHARED(ours, our_member, theirs, member) \
    (SAME(offsetof(ours, our_member), offsetof(theirs, member)), SAME(sizeof(ours), sizeof(theirs)))

static void check_classes(const struct python_layout *layout)
{
    BODY(TYPE_NAME, PyTypeObject, tp_name);
    BODY(TYPE_FLAGS, PyTypeObject, tp_flags);
    BODY(TYPE_TRAVERSE, PyTypeObject, tp_traverse);
    BODY(TYPE_MEMBERS, PyTypeObject, tp_members);
    BODY(TYPE_GETTERS, PyTypeObject, tp_getset);
    BODY(TYPE_BASE, PyTypeObject, tp_base);
    BODY(TYPE_DICT_OFFSET, PyTypeObject, tp_dictoffset);
    BODY(TYPE_INITIALIZER, PyTypeObject, tp_init);
    SAME(TYPE_IS_LIST, Py_TPFLAGS_LIST_SUBCLASS);
    SAME(TYPE_IS_TUPLE, Py_TPFLAGS_TUPLE_SUBCLASS);
    SAME(TYPE_IS_TEXT, Py_TPFLAGS_UNICODE_SUBCLASS);
    SAME(TYPE_IS_DICT, Py_TPFLAGS_DICT_SUBCLASS);
    SAME(TYPE_IS_EXCEPTION, Py_TPFLAGS_BASE_EXC_SUBCLASS);
    SAME(TYPE_IS_CLASS, Py_TPFLAGS_TYPE_SUBCLASS);
    SAME(MEMBER_OBJECT, T_OBJECT);
    SAME(MEMBER_OBJECT_OR_ERROR, T_OBJECT_EX);
    SAME(METHOD_WITHOUT_ARGUMENTS, METH_NOARGS);
    SHARED(struct python_member, offset, PyMemberDef, offset);
    SHARED(struct python_getter, argument, PyGetSetDef, closure);
    SHARED(struct python_method, flags, PyMethodDef, ml_flags);
}

static void check_containers(const struct python_layout *layout, struct python_offsets offsets)
{
    BODY(LIST_ITEMS, PyListObject, ob_item);
    BODY(OBJECT_LENGTH, PyDictObject, ma_used);
    BODY(EXCEPTION_ARGUMENTS, PyBaseExceptionObject, args);
    BODY(TRACEBACK_NEXT, PyTracebackObject, tb_next);
    BODY(TRACEBACK_FRAME, PyTracebackObject, tb_frame);
    MEMBER(offsets.traceback, PyBaseExceptionObject, traceback, 8);
    MEMBER(offsets.traceback + 8, PyBaseExceptionObject, context, 8);
    MEMBER(offsets.function_code, PyFunctionObject, func_code, 8);
    MEMBER(offsets.closure, PyFunctionObject, func_closure, 8);
    MEMBER(offsets.closure - 8, PyFunctionObject, func_kwdefaults, 8);
    MEMBER(offsets.closure - 16, PyFunctionObject, func_defaults, 8);
#ifdef Py_GIL_DISABLED
    MEMBER(OBJECT_LOCAL_COUNT, PyObject, ob_ref_local, 4);
    MEMBER(OBJECT_SHARED_COUNT, PyObject, ob_ref_shared, 8);
    SAME(SHARED_COUNT_SHIFT, _Py_REF_SHARED_SHIFT);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    MEMBER(layout->collecting - offsets.young_count, PyInterpreterState, gc.young.count, 4);
#else
    MEMBER(layout->collecting - offsets.young_count, PyInterpreterState, gc.generations[0].count,
           4);
#endif
#if PY_MINOR_VERSION < 12
    MEMBER(layout->collecting - YOUNGEST_BEFORE_COLLECTING, PyInterpreterState, gc.generations,
           GENERATIONS * GENERATION_SIZE);
    MEMBER(layout->collecting - FROZEN_BEFORE_COLLECTING, PyInterpreterState,
           gc.permanent_generation.head, COLLECTOR_LINK_SIZE);
#endif
}

static void check_attributes(struct python_offsets offsets)
{
#if PY_MINOR_VERSION >= 11
    SAME(TYPE_HAS_MANAGED_DICT, Py_TPFLAGS_MANAGED_DICT);
    MEMBER(offsets.shared_keys, PyHeapTypeObject, ht_cached_keys, 8);
    MEMBER(KEYS_INDEX_BITS, PyDictKeysObject, dk_log2_index_bytes, 1);
    MEMBER(KEYS_COUNT, PyDictKeysObject, dk_nentries, 8);
    SAME(KEYS_INDEX, offsetof(PyDictKeysObject, dk_indices));
    SAME(KEYS_ENTRY_SIZE, sizeof(PyDictUnicodeEntry));
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    PyTypeObject type = {.tp_flags = Py_TPFLAGS_MANAGED_DICT};
    PyObject objects[4] = {[3].ob_type = &type};
    char *object = (char *)&objects[3];
#endif
#if PY_MINOR_VERSION == 11
    SAME(VALUES_BEFORE_OBJECT, object - (char *)_PyObject_ValuesPointer(&objects[3]));
    SAME(offsets.dict_before_object, -MANAGED_DICT_OFFSET);
#elif PY_MINOR_VERSION == 12
    SAME(offsets.dict_before_object, object - (char *)_PyObject_DictOrValuesPointer(&objects[3]));
#elif PY_MINOR_VERSION >= 13
    SAME(offsets.dict_before_object, -MANAGED_DICT_OFFSET);
    SAME(TYPE_HAS_INLINE_VALUES, Py_TPFLAGS_INLINE_VALUES);
    MEMBER(VALUES_CAPACITY, PyDictValues, capacity, 1);
    MEMBER(VALUES_ARE_VALID, PyDictValues, valid, 1);
    MEMBER(VALUES_ITEMS, PyDictValues, values, 8);
#endif
}

static void check_variables(const struct python_layout *layout, struct python_offsets offsets)
{
    MEMBER(offsets.parameters, PyCodeObject, co_argcount, 4);
    MEMBER(offsets.code_flags, PyCodeObject, co_flags, 4);
    MEMBER(offsets.parameters + KEYWORDS_AFTER_PARAMETERS, PyCodeObject, co_kwonlyargcount, 4);
    SAME(CODE_HAS_STAR_PARAMETER, CO_VARARGS);
    SAME(CODE_HAS_FAST_LOCALS, CO_OPTIMIZED);
#if PY_MINOR_VERSION < 11
    MEMBER(offsets.globals, PyFrameObject, f_globals, 8);
    MEMBER(offsets.locals, PyFrameObject, f_locals, 8);
    MEMBER(offsets.slots, PyFrameObject, f_localsplus, 8);
    MEMBER(offsets.slot_names, PyCodeObject, co_varnames, 8);
    MEMBER(offsets.slot_names + 8, PyCodeObject, co_freevars, 8);
    MEMBER(offsets.slot_names + 16, PyCodeObject, co_cellvars, 8);
    BODY(GENERATOR_FRAME_OBJECT, PyGenObject, gi_frame);
#else
    MEMBER(offsets.globals, _PyInterpreterFrame, f_globals, 8);
    MEMBER(offsets.locals, _PyInterpreterFrame, f_locals, 8);
    MEMBER(offsets.slots, _PyInterpreterFrame, localsplus, 8);
    MEMBER(offsets.slot_names, PyCodeObject, co_localsplusnames, 8);
    SAME(offsets.generator_frame, offsetof(PyGenObject, gi_iframe));
    BODY(FRAME_OBJECT_DATA, PyFrameObject, f_frame);
#endif
#if PY_MINOR_VERSION >= 12
    MEMBER(FRAME_FUNCTION, _PyInterpreterFrame, f_funcobj, 8);
#endif
}

int main(void)
{
    const struct python_layout *layout = python_layout_of(PY_MINOR_VERSION, FREE_THREADED);

    check_objects(layout);
    check_code(layout);
    check_frames(layout);
    check_collector(layout);
    check_classes(layout);
    check_containers(layout, python_offsets_of(layout));
    check_attributes(python_offsets_of(layout));
    check_variables(layout, python_offsets_of(layout));
    printf("3.%d%s: %d mistakes\n", PY_MINOR_VERSION, FREE_THREADED ? "t" : "", mistakes);
    return 0;
}
