/* The memtrack command: picks a subcommand. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tools/cli/command/command.h"
#include "tools/cli/command/suggest.h"
#include "tools/common/fail.h"
#include "tools/common/version.h"
#include "tracker/base/memory.h"

static const struct command *const commands[] = {
    &run_command,  &report_command, &export_command, &top_command,
    &diff_command, &check_command,  &doctor_command, &lib_command,
};

static void write_overview(FILE *stream)
{
    fputs("usage: memtrack COMMAND [options]\n\n"
          "Shows which lines of a job hold its GPU memory.\n\ncommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-8s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with: memtrack run -- python train.py\n"
          "Each command takes --help and --version.\n",
          stream);
}

static int refuse(const char *word)
{
    const char *kind = *word == '-' ? "option" : "command";
    struct suggestion suggestion = {.typed = word};

    suggestion_offer(&suggestion, "--help");
    suggestion_offer(&suggestion, "--version");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        suggestion_offer(&suggestion, commands[i]->name);
    if (suggestion.best)
        return fail("unknown %s '%s'; did you mean '%s'?", kind, word, suggestion.best);
    return fail("unknown %s '%s'; 'memtrack --help' lists the commands", kind, word);
}

static int dispatch(char **words)
{
    static char help[] = "--help";
    bool wants_help = !strcmp(*words, "help") || !strcmp(*words, help) || !strcmp(*words, "-h");
    const char *name = words[wants_help];

    if (!name) {
        write_overview(stdout);
        return STATUS_FINE;
    }
    if (!strcmp(name, "--version")) {
        puts(VERSION_LINE);
        return STATUS_FINE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(name, commands[i]->name))
            return command_execute(commands[i], wants_help ? (char *[]){help, NULL} : words + 1);
    }
    return refuse(name);
}

int main(int argc, char **argv)
{
    int status;

    if (argc < 2) {
        write_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    status = dispatch(argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
