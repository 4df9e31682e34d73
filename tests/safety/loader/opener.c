/* opener WAY LIBRARY [FUNCTION]: loads a library in a way that goes round a preload. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tests/support/case.h"

static void *load_deep(void *path)
{
    return dlopen(path, RTLD_LAZY | RTLD_DEEPBIND);
}

static void *load(const char *way, char *path)
{
    if (!strcmp(way, "deep_by_dlmopen"))
        return dlmopen(LM_ID_BASE, path, RTLD_NOW | RTLD_DEEPBIND);
    if (!strcmp(way, "deep_on_a_thread")) {
        pthread_t thread;
        void *library = NULL;

        OK(pthread_create(&thread, NULL, load_deep, path) || pthread_join(thread, &library));
        return library;
    }
    if (strstr(way, "deep"))
        return load_deep(path);
    if (!strcmp(way, "namespace_beside_work")) {
        void *apart = dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW);

        REQUIRE(apart && dlsym(apart, "cos"));
        return dlopen(path, RTLD_NOW);
    }
    return dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 2);
    void *library = load(argv[1], argv[2]);

    REQUIRE(library);
    if (argc > 3)
        ((void (*)(void))dlsym(library, argv[3]))();
    if (!strcmp(argv[1], "namespace_closed"))
        OK(dlclose(library));
    puts("done");
    fflush(stdout);
    if (!strcmp(argv[1], "deep_then__exit"))
        _exit(0);
    if (!strcmp(argv[1], "deep_then_exec"))
        execle("/bin/true", "true", NULL, (char *[]){NULL});
    if (!strcmp(argv[1], "deep_then_signal"))
        raise(SIGTERM);
}
