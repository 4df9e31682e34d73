#include "tools/cli/command/command.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/command/suggest.h"
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/version.h"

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
                         const char *word)
{
    char *flag = or_die(strndup(word, strcspn(word, "=")));
    struct suggestion suggestion = {.typed = flag + strspn(flag, "-")};

    for (; table->name; table++)
        suggestion_offer(&suggestion, table->name);
    if (suggestion.best)
        fail_usage(arguments, "unknown option '%s'; did you mean '--%s'?", flag, suggestion.best);
    else
        fail_usage(arguments, "unknown option '%s'", flag);
    free(flag);
    return STATUS_BAD_INPUT;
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
static bool is_spelt_right(const char *word, const struct option *option)
{
    size_t length = strcspn(word, "=");

    if (word[1] == '-')
        return length == strlen("--") + strlen(option->name);
    return length == strlen("-o") ||
           (option->val == 'o' && strncmp(word + 1, option->name, length - 1) != 0);
}

/* `code` is what getopt_long made of the first of the words. */
static int take_option(struct arguments *arguments, const struct option *table, int code,
                       char *const *words)
{
    const struct option *found = table;

    while (found->name && found->val != (code == ':' ? optopt : code))
        found++;
    if (!found->name || !is_spelt_right(*words, found))
        return refuse_option(arguments, table, *words);
    if (code == 'h')
        return write_help(arguments->command);
    if (code == VERSION) {
        puts(VERSION_LINE);
        return STATUS_FINE;
    }
    if (found->has_arg != required_argument)
        return optarg ? fail_usage(arguments, "--%s takes no value", found->name)
                      : keep_value(arguments, found - table, "");
    if (!optarg || (optarg == words[1] && !strncmp(optarg, "--", 2)))
        return fail_usage(arguments, "%s needs a value: %s %s", *words, *words,
                          arguments->command->options[found - table].value);
    return keep_value(arguments, found - table, optarg + !strncmp(*words, "-o=", 3));
}

/* A flag's value is optional here, so that "--json=yes" gets its own message. */
static void fill_table(struct option *table, const struct command_option *options)
{
    for (int i = 0; options && options[i].name && i < MOST_OPTIONS; i++)
        *table++ = (struct option){options[i].name,
                                   options[i].value ? required_argument : optional_argument, NULL,
                                   strcmp(options[i].name, "output") ? FIRST_OPTION + i : 'o'};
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
    for (int at = 1, code;
         status == GO_ON && (code = getopt_long(argc, argv, letters, table, NULL)) != -1;
         at = optind) {
        if (code == OPERAND)
            arguments.operands[arguments.count++] = optarg;
        else
            status = take_option(&arguments, table, code, argv + at);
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
