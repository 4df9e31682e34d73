#include "tools/cli/command/command.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/command/suggest.h"
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/version.h"
#include "tracker/base/memory.h"

enum {
    HELP_COLUMN = 26,
    GO_ON = -1,
    /* What getopt_long returns, besides letters. */
    OPERAND = 1,
    VERSION = 256,
    FIRST_OPTION
};

static const struct command_option everywhere[] = {
    {"help", NULL, "Print this help."}, {"version", NULL, "Print the version."}, {0}};

static void write_usage(const struct command *command, FILE *stream)
{
    fprintf(stream, "usage: memtrack %s%s%s\n", command->name, *command->usage ? " " : "",
            command->usage);
}

int fail_usage(const struct arguments *arguments, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    vfail(format, values);
    va_end(values);
    write_usage(arguments->command, stderr);
    return STATUS_BAD_INPUT;
}

static void write_options(struct printer *printer, const struct command_option *option)
{
    for (; option && option->name; option++) {
        printer_format(printer, "  --%s %s ", option->name, option->value ? option->value : "");
        printer_pad_to(printer, HELP_COLUMN);
        printer_paragraph(printer, option->help);
    }
}

static int write_help(const struct command *command)
{
    struct buffer text = {0};
    struct printer printer = output_printer(stdout, &text);

    write_usage(command, stdout);
    printer_format(&printer, "\n");
    printer_paragraph(&printer, command->summary);
    if (command->details) {
        printer_format(&printer, "\n");
        printer_paragraph(&printer, command->details);
    }
    printer_format(&printer, "\noptions:\n");
    write_options(&printer, command->options);
    write_options(&printer, everywhere);
    output_write(stdout, &text);
    return STATUS_FINE;
}

static int refuse_option(const struct arguments *arguments, const struct option *table,
                         const char *flag)
{
    struct suggestion meant = {.typed = flag + strspn(flag, "-")};

    for (; table->name; table++)
        suggestion_offer(&meant, table->name);
    if (meant.best)
        return fail_usage(arguments, "unknown option '%s'; did you mean '--%s'?", flag, meant.best);
    return fail_usage(arguments, "unknown option '%s'", flag);
}

static int keep_value(struct arguments *arguments, size_t position, const char *value)
{
    const struct command_option *option = &arguments->command->options[position];
    char *earlier = arguments->values[position];
    char *all;

    if (earlier && !strcmp(earlier, value))
        return GO_ON;
    if (earlier && !strstr(option->value, ",..."))
        return fail_usage(arguments, "--%s is given twice, as '%s' and as '%s'; keep one",
                          option->name, earlier, value);
    if (asprintf(&all, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", value) < 0)
        all = NULL;
    arguments->values[position] = or_die(all);
    free(earlier);
    return GO_ON;
}

/* Abbreviations are refused, so that a new option never breaks a script. "-output" is a slip for
 * "--output", and not a file named "utput". */
static bool is_spelt_right(const char *flag, const struct option *option)
{
    if (!strncmp(flag, "--", 2))
        return !strcmp(flag + 2, option->name);
    return strlen(flag) == 2 || (option->val == 'o' && !strstr("-output", flag));
}

/* `code` is what getopt_long made of the first of the words. */
static int take_option(struct arguments *arguments, const struct option *table, int code,
                       char *const *words)
{
    const char *flag = strndupa(*words, strcspn(*words, "=")), *placeholder;
    size_t i = 0;

    while (table[i].name && table[i].val != (code == ':' ? optopt : code))
        i++;
    if (!table[i].name || !is_spelt_right(flag, &table[i]))
        return refuse_option(arguments, table, flag);
    if (code == 'h')
        return write_help(arguments->command);
    if (code == VERSION) {
        puts(VERSION_LINE);
        return STATUS_FINE;
    }
    placeholder = arguments->command->options[i].value;
    if (!placeholder && optarg)
        return fail_usage(arguments, "%s takes no value", flag);
    if (placeholder && (!optarg || (optarg == words[1] && !strncmp(optarg, "--", 2))))
        return fail_usage(arguments, "%s needs a value: %s %s", flag, flag, placeholder);
    return keep_value(arguments, i, optarg ? optarg + !strncmp(*words, "-o=", 3) : "");
}

/* A flag's value is optional here, so that "--json=yes" gets its own message. */
static void fill_table(struct option *table, const struct command_option *options)
{
    for (int i = 0; options && options[i].name && i < MOST_OPTIONS; i++) {
        int has_arg = options[i].value ? required_argument : optional_argument;
        int code = strcmp(options[i].name, "output") ? FIRST_OPTION + i : 'o';

        *table++ = (struct option){options[i].name, has_arg, NULL, code};
    }
    table[0] = (struct option){"help", optional_argument, NULL, 'h'};
    table[1] = (struct option){"version", optional_argument, NULL, VERSION};
}

int command_execute(const struct command *command, int argc, char **argv)
{
    /* '+' stops at an operand, and '-' returns each in its turn, even under POSIXLY_CORRECT. */
    const char *letters = command->operand_ends_options ? "+:ho:" : "-:ho:";
    struct option table[MOST_OPTIONS + COUNT_OF(everywhere)] = {{0}};
    struct arguments arguments = {.command = command, .operands = argv + 1};
    int status = GO_ON;

    if (command->prepare)
        command->prepare();
    fill_table(table, command->options);
    for (int code = 0; code != -1 && status == GO_ON;) {
        char **words = argv + optind;

        if ((code = getopt_long(argc, argv, letters, table, NULL)) == OPERAND)
            arguments.operands[arguments.count++] = optarg;
        else if (code != -1)
            status = take_option(&arguments, table, code, words);
    }
    if (status == GO_ON) {
        while ((arguments.operands[arguments.count] = argv[optind++]))
            arguments.count++;
        status = command->run(&arguments);
    }
    for (size_t i = 0; i < MOST_OPTIONS; i++)
        free(arguments.values[i]);
    return status;
}
