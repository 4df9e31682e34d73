#include "shim/process/load.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "shim/core/identity.h"
#include "shim/core/setup.h"
#include "shim/loader/libc.h"
#include "shim/loader/objects/locks.h"
#include "shim/loader/objects/modules.h"
#include "shim/loader/vendor.h"
#include "shim/output/std_streams.h"
#include "shim/process/exit.h"
#include "shim/process/fork.h"
#include "shim/process/signals/dispositions.h"

static void remember_folders(void)
{
    const char *home = getenv("HOME");

    if (!getcwd(process_setup.folder, sizeof process_setup.folder))
        *process_setup.folder = '\0';
    snprintf(process_setup.home, sizeof process_setup.home, "%s", home ? home : "~");
}

void load_prepare(void)
{
    const struct settings *settings = &process_setup.settings;

    std_streams_remember();
    /* In a set-uid program the environment is a stranger's. */
    settings_read(&process_setup.settings, getauxval(AT_SECURE) ? NULL : environ,
                  &process_setup.complaints);
    settings_mention_bare_word(settings, &process_setup.complaints);
    if (*settings->output || *settings->metrics || settings->report.to == TO_FILE)
        remember_folders();
    loader_find_locks();
    fork_install_handlers();
    exit_install_handlers();
}

void load_finish(void)
{
    process_prepare();
    TELL_VENDORS(on_load);
    dispositions_prepare();
    exit_watch_main_thread();
}

/* Loaded with dlopen, it changes nothing until it is started. */
__attribute__((constructor)) static void on_load(int argc, char **argv)
{
    int saved = errno;

    identity_remember_command(argc, argv);
    libc_find_all();
    if (!modules_came_late())
        load_finish();
    errno = saved;
}
