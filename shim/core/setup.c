#include "shim/core/setup.h"

#include "shim/core/at_load.h"
#include "shim/core/fork.h"
#include "shim/core/wiring.h"

struct process_setup process_setup;

static void start_clock(void)
{
    process_setup.origin = clock_now();
    process_setup.started = clock_read(CLOCK_REALTIME);
}

static void restart_clock(void)
{
    process_setup.is_forked = true;
    start_clock();
}
AFTER_FORK(restart_clock);

static void prepare(void)
{
    start_clock();
    wiring()->prepare_process();
}

void process_prepare(void)
{
    AT_LOAD static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare);
}
