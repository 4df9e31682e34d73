/* opener WAY LIBRARY [FUNCTION]: loads a library in a way that goes round a preload. */
#include "tests/e2e/programs/case.h"

static void *load(const char *way, const char *path)
{
    if (!strcmp(way, "deep"))
        return dlopen(path, RTLD_LAZY | RTLD_DEEPBIND);
    if (!strcmp(way, "deep_by_dlmopen"))
        return dlmopen(LM_ID_BASE, path, RTLD_NOW | RTLD_DEEPBIND);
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
}
