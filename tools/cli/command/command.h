/* What a subcommand declares. Parsing, --help and --version are done for it. */
#ifndef TOOLS_CLI_COMMAND_COMMAND_H
#define TOOLS_CLI_COMMAND_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_OPTIONS = 32
};

/* One whose placeholder ends with ",..." is a list, and may be given again with more. One named
 * "output" is also -o. */
struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* its placeholder, such as "SIZE"; NULL for a flag that takes none */
    const char *help;  /* wrapped when printed */
};

struct arguments {
    const struct command *command;
    /* By position in the command's options: NULL if absent, "" for a flag that takes no value.
     * A list has all that was given, with commas between. */
    char *values[MOST_OPTIONS];
    char **operands; /* followed by NULL */
    size_t count;
};

/* Each is defined as NAME_command, and listed in main.c. */
struct command {
    const char *name;
    const char *usage;                    /* what follows "memtrack NAME "; may be empty */
    const char *summary;                  /* one line */
    const char *details;                  /* a paragraph for --help, or NULL */
    const struct command_option *options; /* ends with a NULL name; or NULL */
    void (*prepare)(void);                /* fills in `options` where they are computed; or NULL */
    bool operand_ends_options;            /* the rest is another program's command line */
    /* Returns the exit status. The caller flushes standard output, and reports a failed write. */
    int (*run)(const struct arguments *arguments);
};

/* argv[0] is the subcommand's name. Returns the exit status. */
int command_execute(const struct command *command, int argc, char **argv);

/* As `fail`, followed by the command's usage. */
__attribute__((format(printf, 2, 3))) int fail_usage(const struct arguments *arguments,
                                                     const char *format, ...);

#endif
