/* `starter LIBRARY EARLIER LATER` starts tracking as the Python module does, between two libraries.
 * It needs no Python, and so runs on every platform. */
#include <dlfcn.h>
#include <stdlib.h>

static void *function_of(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_LAZY);

    if (!library || !dlsym(library, name))
        exit(2);
    return dlsym(library, name);
}

int main(int argc, char **argv)
{
    void (*earlier)(void) = (void (*)(void))function_of(argv[2], "work");

    if (argc != 4 ||
        ((const char *(*)(void *, size_t))function_of(argv[1], "memtrack_start"))(NULL, 0))
        return 1;
    earlier();
    ((void (*)(void))function_of(argv[3], "work"))();
    return 0;
}
