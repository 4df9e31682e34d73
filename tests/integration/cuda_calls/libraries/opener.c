/* A local plug-in whose look-ups work only if the loader sees that it is the caller. */
#include <dlfcn.h>

const char *open_sibling(void)
{
    if (!dlsym(RTLD_DEFAULT, "open_sibling"))
        return "its own scope was not searched";
    void *sibling = dlopen("libnext_b.so", RTLD_NOW); /* found through this library's run path */
    if (!sibling)
        return dlerror();
    const char *(*whoami)(void) = dlsym(sibling, "whoami");
    return whoami();
}
