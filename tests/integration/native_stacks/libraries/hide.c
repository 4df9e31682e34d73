/* An LD_AUDIT library: the loader finds no library whose name holds a word of TEST_HIDE. */
#include <link.h>
#include <stdlib.h>
#include <string.h>

unsigned la_version(unsigned version)
{
    return version;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    const char *words = getenv("TEST_HIDE");

    (void)cookie;
    (void)flag;
    while (words && *words) {
        size_t length = strcspn(words, " ");

        if (memmem(name, strlen(name), words, length))
            return NULL;
        words += length + (words[length] == ' ');
    }
    return (char *)name;
}
