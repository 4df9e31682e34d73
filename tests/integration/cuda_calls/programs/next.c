/* Has library A ask for the next definition of its own function, on many threads at once. */
#include <pthread.h>

#include "tests/support/case.h"

static void *ask_repeatedly(void *function)
{
    const char *(*ask_next)(void) = function;
    const char *answer = ask_next();

    for (int i = 0; i < 1000; i++)
        OK(strcmp(ask_next(), answer));
    printf("%s\n", answer);
    return NULL;
}

int main(void)
{
    void *ask_next = dlsym(RTLD_DEFAULT, "ask_next");
    pthread_t threads[8];

    REQUIRE(ask_next);
    for (size_t i = 0; i < COUNT(threads); i++)
        OK(pthread_create(&threads[i], NULL, ask_repeatedly, ask_next));
    for (size_t i = 0; i < COUNT(threads); i++)
        OK(pthread_join(threads[i], NULL));
    return EXIT_SUCCESS;
}
