/* Defines `whoami`, and asks for the next definition of it. */
#include <dlfcn.h>

const char *whoami(void)
{
    return "A";
}

const char *ask_next(void)
{
    const char *(*next)(void) = dlsym(RTLD_NEXT, "whoami");
    return next ? next() : "nobody";
}
