/* Turns a row of a vendor's table into its wrappers, its exports and its struct hook. A row gives
 * the parameters' types alone; they are named a, b, c and so on here. */
#ifndef SHIM_CALLS_WRAPPERS_H
#define SHIM_CALLS_WRAPPERS_H

#include "shim/calls/call.h"
#include "shim/core/export.h"

#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, l, ...) l
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
/* Empty for the type list `void`, which a row spells with no types at all. */
#define BY_COUNT(prefix, ...) \
    JOIN(prefix, TWELFTH(__VA_OPT__(__VA_ARGS__, ) 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))

#define PARAMETERS(...) BY_COUNT(PARAMETERS_, __VA_ARGS__)(__VA_ARGS__)
#define PARAMETERS_0() void
#define PARAMETERS_1(A) A a
#define PARAMETERS_2(A, B) A a, B b
#define PARAMETERS_3(A, B, C) A a, B b, C c
#define PARAMETERS_4(A, B, C, D) A a, B b, C c, D d
#define PARAMETERS_5(A, B, C, D, E) A a, B b, C c, D d, E e
#define PARAMETERS_6(A, B, C, D, E, F) A a, B b, C c, D d, E e, F f
#define PARAMETERS_7(A, B, C, D, E, F, G) A a, B b, C c, D d, E e, F f, G g
#define PARAMETERS_8(A, B, C, D, E, F, G, H) A a, B b, C c, D d, E e, F f, G g, H h
#define PARAMETERS_10(A, B, C, D, E, F, G, H, I, J) A a, B b, C c, D d, E e, F f, G g, H h, I i, J j
#define PARAMETERS_11(A, B, C, D, E, F, G, H, I, J, K) \
    A a, B b, C c, D d, E e, F f, G g, H h, I i, J j, K k

/* These bring their own leading comma. */
#define MORE_ARGUMENTS(...) BY_COUNT(MORE_ARGUMENTS_, __VA_ARGS__)
#define MORE_ARGUMENTS_0
#define MORE_ARGUMENTS_1 , a
#define MORE_ARGUMENTS_2 , a, b
#define MORE_ARGUMENTS_3 , a, b, c
#define MORE_ARGUMENTS_4 , a, b, c, d
#define MORE_ARGUMENTS_5 , a, b, c, d, e
#define MORE_ARGUMENTS_6 , a, b, c, d, e, f
#define MORE_ARGUMENTS_7 , a, b, c, d, e, f, g
#define MORE_ARGUMENTS_8 , a, b, c, d, e, f, g, h
#define MORE_ARGUMENTS_10 , a, b, c, d, e, f, g, h, i, j
#define MORE_ARGUMENTS_11 , a, b, c, d, e, f, g, h, i, j, k

#define ARGUMENTS(...) WITHOUT_FIRST(~MORE_ARGUMENTS(__VA_ARGS__))
#define WITHOUT_FIRST(...) AFTER_FIRST(__VA_ARGS__)
#define AFTER_FIRST(first, ...) __VA_ARGS__

#define DEFINE_WRAPPER(hook, symbol, slot, body, ...)                                 \
    static int wrapper_##slot##_##symbol(PARAMETERS(__VA_ARGS__))                     \
    {                                                                                 \
        struct call call =                                                            \
            call_begin(hook, targets_of_##symbol[slot], __builtin_return_address(0)); \
        return call_finish(&call, hook, body(&call MORE_ARGUMENTS(__VA_ARGS__)));     \
    }

#define DEFINE_WRAPPERS(hook, symbol, body, ...)          \
    static void *_Atomic targets_of_##symbol[HOOK_SLOTS]; \
    DEFINE_WRAPPER(hook, symbol, 0, body, __VA_ARGS__)    \
    DEFINE_WRAPPER(hook, symbol, 1, body, __VA_ARGS__)    \
    DEFINE_WRAPPER(hook, symbol, 2, body, __VA_ARGS__)    \
    DEFINE_WRAPPER(hook, symbol, 3, body, __VA_ARGS__)

#define HOOK_OF(symbol, effect)                                                                  \
    {                                                                                            \
#symbol, effect,                                                                         \
            {(void *)wrapper_0_##symbol, (void *)wrapper_1_##symbol, (void *)wrapper_2_##symbol, \
             (void *)wrapper_3_##symbol },                                                       \
             targets_of_##symbol                                                                 \
    }

/* Exports symbol@node. With one @ it is no default version: linked calls bind to it, but dlsym
 * does not find it, so a probe for the vendor's library is not misled. `version` is what the
 * caller asked for, and `absent` is returned to a weak reference with nothing beneath. */
#define DEFINE_EXPORT(hook, symbol, tag, node, version, absent, body, ...)                     \
    EXPORT int export_##tag##_##symbol(PARAMETERS(__VA_ARGS__))                                \
    {                                                                                          \
        const void *caller = __builtin_return_address(0);                                      \
        struct call call = call_begin(hook, hook_bind(hook, version, caller), caller);         \
        return call.target ? call_finish(&call, hook, body(&call MORE_ARGUMENTS(__VA_ARGS__))) \
                           : (absent);                                                         \
    }                                                                                          \
    __asm__(".symver export_" #tag "_" #symbol "," #symbol "@" node);

/* A reference with no version binds to the first node of libmemtrack.map. */
#define DEFINE_PLAIN_EXPORT(hook, symbol, absent, body, ...) \
    DEFINE_EXPORT(hook, symbol, plain, "MEMTRACK_UNVERSIONED", NULL, absent, body, __VA_ARGS__)

#endif
