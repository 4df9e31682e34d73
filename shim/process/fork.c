#include "shim/process/fork.h"

#include <pthread.h>

#include "shim/core/fork.h"

#define DEFINE_RUNNER(moment)                                                                  \
    extern fork_handler *const moment##_start[] SECTION_START(moment);                         \
    extern fork_handler *const moment##_end[] SECTION_END(moment);                             \
                                                                                               \
    static void moment(void)                                                                   \
    {                                                                                          \
        for (fork_handler *const *handler = moment##_start; handler < moment##_end; handler++) \
            (*handler)();                                                                      \
    }
DEFINE_RUNNER(before_fork)
DEFINE_RUNNER(after_fork_in_parent)
DEFINE_RUNNER(after_fork)

void fork_install_handlers(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork);
}
