/* A C host that does as its arguments say, in order:
 *   open PATH, close, call FUNCTION MIB, signal FUNCTION MIB, chdir PATH, rename FROM TO,
 *   remove PATH, scratch (allocates a block and frees it)
 * `call` and `signal` call into the library that was opened last, the second from a handler.
 */
#include <unistd.h>

#include "tests/support/stacks.h"

static allocating_function *function;
static size_t bytes;

static FRAME void call(int unused)
{
    (void)unused;
    function(bytes);
}

int main(int argc, char **argv)
{
    void *library = NULL;

    use_device(0);
    for (char **word = argv + 1; word < argv + argc;) {
        const char *verb = *word++;

        if (!strcmp(verb, "open")) {
            REQUIRE(library = dlopen(*word++, RTLD_NOW));
        } else if (!strcmp(verb, "close")) {
            REQUIRE(library && dlclose(library) == 0);
        } else if (!strcmp(verb, "scratch")) {
            CUdeviceptr block;

            OK(cuMemAlloc(&block, MiB));
            OK(cuMemFree(block));
        } else if (!strcmp(verb, "chdir")) {
            OK(chdir(*word++));
        } else if (!strcmp(verb, "remove")) {
            OK(unlink(*word++));
        } else if (!strcmp(verb, "rename")) {
            OK(rename(word[0], word[1]));
            word += 2;
        } else {
            REQUIRE(function = (allocating_function *)dlsym(library, *word++));
            bytes = strtoul(*word++, NULL, 10) * MiB;
            fprintf(stderr, "calling %p\n", (void *)function);
            if (!strcmp(verb, "signal"))
                through_signal(call);
            else
                call(0);
        }
    }
    return 0;
}
